"""The cost of one stage on one key, as tests/tools/one_key.c measures it."""

import json
import subprocess
from dataclasses import dataclass

import fastavro

from support.cli import BUILD
from support.kafka import schema

MIB = 1 << 20


@dataclass
class Phase:
    messages: int
    emitted: int
    digest: str
    seconds: float
    held_bytes: int
    checkpoint_seconds: float
    checkpoint_bytes: int

    def __str__(self):
        return (
            f"{self.messages:,} in and {self.emitted:,} out in {self.seconds * 1000:,.0f} ms; "
            f"holds {self.held_bytes / MIB:.0f} MiB; a checkpoint of "
            f"{self.checkpoint_bytes / MIB:.0f} MiB takes {self.checkpoint_seconds * 1000:.0f} ms"
        )


def measure(stage, record, folder, phases, repeats=3):
    """Feeds the stage each list of records in turn. Gives for each the run of median time."""
    paths = [folder / f"{stage}-{n}.avro" for n in range(len(phases))]
    for path, records in zip(paths, phases, strict=True):
        with path.open("wb") as file:
            fastavro.writer(file, schema(record), records)
    command = [BUILD / "tools" / "one_key", stage, *paths]
    runs = [subprocess.check_output(command, text=True).splitlines() for _ in range(repeats)]
    return [
        sorted((Phase(**json.loads(line)) for line in lines), key=lambda p: p.seconds)[repeats // 2]
        for lines in zip(*runs, strict=True)
    ]
