"""What each compression and chunk size costs, from `ship` to the stage after `decode`."""

import random
import statistics

from support.backlog import HeldStage
from support.cli import TRACEWARDEN
from support.kafka import Broker, Pipeline
from synth.codes import healthy_hip_log

from bench import REPEATS, Target, cost_of
from bench.ascend import generate

MIB = 1 << 20
INPUT_BYTES = 256 * MIB
CHOICES = {
    "the defaults": [],
    **{
        f"{codec} on raw": ["-X", f"compression.type={codec}"]
        for codec in ("none", "snappy", "lz4", "zstd")
    },
    **{f"chunks of {size} KiB": ["--chunk-size", f"{size}KiB"] for size in (32, 128, 512)},
}


def write_hip_log(path):
    block = healthy_hip_log(random.Random(1), 100_000).encode()
    path.write_bytes(block * (INPUT_BYTES // len(block)))


def stored_bytes(folder, topic):
    return sum(path.stat().st_size for path in folder.glob(f"data/{topic}-*/*.log"))


def measure(broker, pipeline, stages, path, options, node):
    """The CPU of ship, of the stages and of the broker, and the share of the input on its disk."""
    folder, raw = broker.log_path.parent, pipeline.prefix + "raw"
    broker_before, stored_before = broker.cpu_seconds(), stored_bytes(folder, raw)
    ship = cost_of([TRACEWARDEN, "ship", *pipeline.options, "--node", node, *options, path])
    works = [stage.work_off() for stage in stages]
    return (
        ship.cpu_seconds,
        sum(work.cpu_seconds for work in works),
        broker.cpu_seconds() - broker_before,
        (stored_bytes(folder, raw) - stored_before) / (works[0].input_mib * MIB),
    )


def compare_choices(broker, scratch, what, path, analysis):
    with Pipeline(broker.address, scratch, quiet=True, stored="producer") as pipeline:
        stages = [HeldStage(pipeline, name) for name in ("decode", analysis)]
        rounds = [
            [
                measure(broker, pipeline, stages, path, options, f"node-{repeat}-{number}")
                for number, options in enumerate(CHOICES.values())
            ]
            for repeat in range(REPEATS)
        ]
    for choice, runs in zip(CHOICES, zip(*rounds, strict=True), strict=True):
        ship, ours, kafka, stored = map(statistics.median, zip(*runs, strict=True))
        note = f"ship {ship:.2f}, stages {ours:.2f}, broker {kafka:.2f}; {stored:.0%} on disk"
        yield Target(f"{what}, {choice}", ship + ours + kafka, "CPU-seconds", note=note)


def run(scratch):
    generate(scratch / "PROF_bulk", INPUT_BYTES)
    write_hip_log(scratch / "hip.log")
    with Broker(scratch / "kafka") as broker:
        yield from compare_choices(broker, scratch, "Ascend", scratch / "PROF_bulk", "loss")
        yield from compare_choices(broker, scratch, "HIP log", scratch / "hip.log", "classify")
