"""Random values of any schema, and their passage through fastavro and the recode tool."""

import base64
import datetime
import io
import json
import struct
import subprocess

import fastavro

from support.cli import BUILD

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
NAMED = ("record", "enum", "fixed")


def expanded(node, names=None):
    """The schema as a tree of dictionaries and lists, with every use of a name replaced."""
    names = {} if names is None else names
    if isinstance(node, list):
        return [expanded(branch, names) for branch in node]
    if isinstance(node, str):
        return names.get(node.rpartition(".")[2], {"type": node})
    node = dict(node)
    for key in "items", "values":
        if key in node:
            node[key] = expanded(node[key], names)
    if "fields" in node:
        node["fields"] = [f | {"type": expanded(f["type"], names)} for f in node["fields"]]
    if node["type"] in NAMED:
        names[node["name"]] = node
    return node


def random_integer(rng, bits):
    limit = 1 << rng.choice([1, 7, 14, bits - 1])
    return rng.choice([-limit, limit - 1, rng.randrange(-limit, limit)])


def random_value(node, rng):
    """The value for fastavro, and the same as our JSON shows it. `node` is expanded."""
    if isinstance(node, list):
        branch = rng.choice(node)
        value, shown = random_value(branch, rng)
        named = branch["type"] == "record" and len([b for b in node if b["type"] != "null"]) > 1
        return (f"tracewarden.{branch['name']}", value) if named else value, shown

    kind, logical = node["type"], node.get("logicalType")
    if kind == "record":
        pairs = {field["name"]: random_value(field["type"], rng) for field in node["fields"]}
    elif kind == "map":
        pairs = {f"k{n}é": random_value(node["values"], rng) for n in range(rng.randrange(3))}
    elif kind == "array":
        items = [random_value(node["items"], rng) for _ in range(rng.randrange(3))]
        return [value for value, _ in items], [shown for _, shown in items]
    elif logical == "timestamp-micros":
        time = EPOCH + datetime.timedelta(microseconds=rng.randrange(-(1 << 50), 1 << 54))
        return time, time.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    elif kind in ("int", "long"):
        bits = 32 if kind == "int" else 64
        value = random_integer(rng, bits)
        shown = {"unsigned": value % (1 << bits), "address": hex(value % (1 << bits))}
        return value, shown.get(logical, value)
    elif kind in ("bytes", "fixed"):
        value = rng.randbytes(node.get("size", rng.randrange(9)))
        return value, base64.b64encode(value).decode()
    else:
        real = rng.uniform(-1, 1) * 10.0 ** rng.randrange(-9, 9)
        value = {
            "null": None,
            "boolean": rng.random() < 0.5,
            "float": struct.unpack("f", struct.pack("f", real))[0],
            "double": real,
            "string": "".join(rng.choices('az "\\\n\x1bé\u2028語🙂', k=rng.randrange(12))),
            "enum": rng.choice(node.get("symbols", [None])),
        }[kind]
        return value, value
    return {k: v for k, (v, _) in pairs.items()}, {k: shown for k, (_, shown) in pairs.items()}


def encode(parsed, value):
    body = io.BytesIO()
    fastavro.schemaless_writer(body, parsed, value)
    return body.getvalue()


def decode(writer, body, reader=None, **options):
    return fastavro.schemaless_reader(io.BytesIO(body), writer, reader, **options)


def recode(bodies, *args):
    """For each body, the bytes that the tool made of it, or the text of its refusal."""
    done = subprocess.run(
        [BUILD / "tools" / "recode", *args],
        input="".join(body.hex() + "\n" for body in bodies),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return [text if text[:1] == "!" else bytes.fromhex(text) for text in done.stdout.splitlines()]


def records_in(folder):
    """The record schemas of a folder of self-contained files, by file name."""
    found = {path.name: json.loads(path.read_text()) for path in sorted(folder.glob("*.avsc"))}
    return {name: schema for name, schema in found.items() if schema["type"] == "record"}
