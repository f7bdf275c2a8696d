"""The ceiling of one triage key: a day of failures all over one cluster, replayed from an archive.

Triage's share is the time of that, less the time with every finding suppressed.
"""

import random
from datetime import UTC, datetime, timedelta

import fastavro
from support.cli import TRACEWARDEN
from support.kafka import schema
from synth.incidents import ILLEGAL_ACCESS

from bench import Target, compare

FINDINGS = 10_000
NODES = 2000
JOB_NODES = 50


def history(rng):
    start = datetime(2026, 3, 3, tzinfo=UTC)
    for n in range(FINDINGS):
        origin = {
            "node": f"n{rng.randrange(NODES)}",
            "job": f"j{n // JOB_NODES}",
            "capture": str(n),
        }
        header = {"origin": origin, "observed_at": start + timedelta(days=n / FINDINGS)}
        yield {"header": header, "bytes": ILLEGAL_ACCESS.encode(), "last": True}
        yield {"header": header | {"mark": "end"}, "bytes": b""}


def run(scratch):
    archive, everything = scratch / "day.avro", scratch / "all.yaml"
    with open(archive, "wb") as file:
        fastavro.writer(file, schema("raw"), history(random.Random(1)))
    everything.write_text("- kind: '*'\n")
    replay = [TRACEWARDEN, "run", "--emit", "incidents", archive]
    judged, suppressed = compare(replay, [*replay, "--suppress", everything])
    yield Target(
        f"triage of one cluster, {FINDINGS:,} findings in a day",
        FINDINGS / (judged.cpu_seconds - suppressed.cpu_seconds),
        "findings a CPU-second",
        note=f"{judged}; all suppressed: {suppressed}",
    )
