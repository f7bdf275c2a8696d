"""The first inputs of each campaign, all from the project's own generators."""

import gzip
import json
import random
import subprocess

import fastavro
from support.avro import encode, expanded, random_value, records_in
from support.cli import BUILD, ROOT
from support.kafka import ANALYSIS_STAGES
from synth import Fleet, hooks

SEED_BYTES = 1 << 15
SETTINGS = [
    "# a comment\nlongest-line = 64KiB\n[run]\nsymbols = '/a b'\n",
    "actions:\n- {name: a, module: pebb, device: all, block_size: 1024 2048, duration: 0}\n",
    "- &a {kind: 'api.*', node: n1, until: 2030-01-01}\n- {<<: *a, job: j}\n",
]


def made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def file_corpora(root):
    """One for each generator. A long file gives its start and its end."""
    for add in hooks("add_to_chaos"):
        name = add.__module__.rpartition(".")[2]
        fleet = Fleet(made(root / "fleets" / name))
        add(fleet, random.Random(1), 0)
        corpus = made(root / f"file-{name}")
        files = (p for p in fleet.root.rglob("*") if p.is_file() and "PROF_" not in str(p))
        for number, path in enumerate(sorted(files)):
            content = path.read_bytes()
            content = gzip.decompress(content) if path.suffix == ".gz" else content
            (corpus / f"{number}-start").write_bytes(content[:SEED_BYTES])
            (corpus / f"{number}-end").write_bytes(content[-SEED_BYTES // 8 :])
        if any(corpus.iterdir()):
            yield "file", corpus


def stage_corpora(root, seeds_program):
    folders = [made(root / "stages" / stage) for stage in ANALYSIS_STAGES]
    subprocess.run([seeds_program, root / "stages", root / "fleets"], check=True)
    for folder in folders:
        yield "stage", folder


def schema_corpus(root):
    corpus = made(root / "schema")
    for name, schema in records_in(BUILD / "gen" / "schemas").items():
        value, _ = random_value(expanded(schema), random.Random(1))
        other = json.loads(fastavro.schema.to_parsing_canonical_form(schema))
        other["fields"].append({"name": "added", "type": "null"})
        body = encode(fastavro.parse_schema(schema), value)
        (corpus / name).write_bytes(json.dumps(other).encode() + b"\0" + body)
    return "schema", corpus


def settings_corpus(root):
    corpus = made(root / "settings")
    pages = (page.read_text() for page in sorted((ROOT / "docs").glob("*.md")))
    examples = [block.split("```")[0] for page in pages for block in page.split("```yaml\n")[1:]]
    for number, text in enumerate(SETTINGS + examples):
        (corpus / str(number)).write_text(text)
    return "settings", corpus


def elf_corpus(root):
    corpus = made(root / "elf")
    source = "static int f(int *p) { return *p * 3; }\nint g(int *p) { return f(p) + f(p + 1); }"
    builds = ["gcc -gdwarf-4", "gcc -gdwarf-5 -gz", "clang -gdwarf-5 -fuse-ld=lld"]
    for number, build in enumerate(builds):
        command = [*build.split(), "-O2", "-shared", "-nostdlib", "-xc", "-"]
        subprocess.run([*command, "-o", corpus / str(number)], input=source.encode(), check=True)
    return "elf", corpus


def campaigns(root, seeds_program):
    """Pairs of a target and its corpus."""
    files = list(file_corpora(root))
    stages = list(stage_corpora(root, seeds_program))
    return [*files, *stages, schema_corpus(root), settings_corpus(root), elf_corpus(root)]
