"""Inputs of awkward shapes, of any size, for the tests of limits and the benchmark of growth."""

import gzip
import io
import json

import fastavro
from synth import simt

from support.kafka import schema
from support.messages import raw_record

MIB = 1 << 20


def gzipped(start: str, filler: str, mebibytes: int, end: str) -> bytes:
    """A small file that inflates to about that much filler between a start and an end."""
    member = gzip.compress((filler * (MIB // len(filler))).encode())
    return gzip.compress(start.encode()) + member * mebibytes + gzip.compress(end.encode())


def nested(depth: int) -> str:
    return "[" * depth + "]" * depth


def many_values(count: int) -> str:
    """The list that costs the most memory for its bytes, in lines that are not too long."""
    return "[" + ("{}," * 1000 + "\n") * (count // 1000) + "{}]"


def container(schema_text: str, codec: str = "null", *blocks: bytes) -> bytes:
    """An Avro container whose blocks, of one record each, are given as they are stored."""
    metadata = ["avro.schema", schema_text, "avro.codec", codec]
    header = b"Obj\1" + simt.varint(2) + b"".join(simt.encode("string", s) for s in metadata)
    stored = (simt.varint(1) + simt.encode("bytes", block) for block in blocks)
    return simt.SYNC.join([header + b"\0", *stored, b""])


def batch_of(event: tuple, count: int) -> bytes:
    """An encoded AccessBatch with one event many times."""
    empty, one = (
        simt.encode(simt.schema(), simt.batches([event], 1)[0] | {"events": events})
        for events in ([], [event])
    )
    return empty[:-1] + simt.varint(count) + one[len(empty) : -1] * count + b"\0"


def trace_file(codec: str, block: bytes) -> bytes:
    return container(json.dumps(simt.schema()), codec, block)


def archive(captures: int, content: bytes) -> bytes:
    """An archive of raw in which all captures start before any ends."""
    starts = [raw_record(f"c{n}", data=content) for n in range(captures)]
    ends = [raw_record(f"c{n}", "end", len(content)) for n in range(captures)]
    file = io.BytesIO()
    fastavro.writer(file, schema("raw"), starts + ends, codec="deflate")
    return file.getvalue()
