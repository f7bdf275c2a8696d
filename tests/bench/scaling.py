"""CPU for each record as a stage gets more processes, and as more captures are open at once."""

import random
from statistics import median

from support.backlog import HeldStage
from support.kafka import Broker, Pipeline
from synth.codes import healthy_hip_log

from bench import REPEATS, Target
from bench.ascend import generate

SAME = 1.25  # a ratio that still counts as the same cost
PARTITIONS = 4
MIB = 1 << 20
CAPTURES, FEW_OPEN = 10_000, 10
SMALL_CAPTURE_BYTES, SMALL_CHUNK = 128 << 10, "16KiB"


def costs_in_turn(broker, scratch, names, variants, fill):
    """By stage, the works of each variant. `variants` give the stages' arguments."""
    works = {name: [[] for _ in variants] for name in names}
    for _ in range(REPEATS):
        for number, (options, processes) in enumerate(variants):
            with Pipeline(broker.address, scratch, PARTITIONS, quiet=True) as pipeline:
                stages = [HeldStage(pipeline, n, *options, processes=processes) for n in names]
                fill(pipeline, number)
                for stage in stages:
                    works[stage.name][number].append(stage.work_off())
    return works


def nanoseconds_a_record(works):
    return median(1e9 * work.cpu_seconds / work.records for work in works)


def against_first(name, labels, works):
    assert len({work.records for each in works for work in each}) == 1
    first, *others = map(nanoseconds_a_record, works)
    for label, cost, each in zip(labels[1:], others, works[1:], strict=True):
        peak = max(work.peak_mib for work in each)
        note = f"{cost:.0f} ns a record against {first:.0f}; {peak:.0f} MiB"
        unit = f"x the CPU of {labels[0]}"
        yield Target(f"{name}, {label}", cost / first, unit, at_most=SAME, note=note)


def more_processes(broker, scratch):
    generate(scratch / "PROF_large", 64 * MIB)

    def fill(pipeline, _):
        for number in range(16):
            pipeline.ship("--node", f"node-{number}", scratch / "PROF_large")

    counts = [1, 2, 4]
    variants = [([], count) for count in counts]
    for name, works in costs_in_turn(broker, scratch, ["decode", "loss"], variants, fill).items():
        yield from against_first(name, ["1", "2 processes", "4 processes"], works)


def as_shipped(broker, scratch, path):
    """The key and the values of the messages that `ship` makes of one capture."""
    with Pipeline(broker.address, scratch, 1, quiet=True) as pipeline:
        pipeline.ship("--chunk-size", SMALL_CHUNK, path)
        messages = pipeline.messages("raw")
    return messages[0].key(), [message.value() for message in messages]


def interleaved(key, values, open_at_once):
    """The capture under many ids, of which so many at a time take turns."""
    ids = [b"%0*x" % (len(key), number) for number in range(CAPTURES)]
    for first in range(0, CAPTURES, open_at_once):
        for value in values:
            for id in ids[first : first + open_at_once]:
                yield id, value.replace(key, id, 1)


def more_captures(broker, scratch, what, path, analysis):
    key, values = as_shipped(broker, scratch, path)
    counts = [FEW_OPEN, CAPTURES]

    def fill(pipeline, variant):
        pipeline.produce("raw", interleaved(key, values, counts[variant]))

    variants = [(["--memory", "8GiB"], 1)] * len(counts)
    for name, works in costs_in_turn(broker, scratch, ["decode", analysis], variants, fill).items():
        yield from against_first(name, [str(FEW_OPEN), f"{CAPTURES:,} open {what}"], works)


def run(scratch):
    generate(scratch / "PROF_small", SMALL_CAPTURE_BYTES)
    log = healthy_hip_log(random.Random(1), 1000)
    (scratch / "hip.log").write_text(log[: log.index("\n", SMALL_CAPTURE_BYTES) + 1])
    with Broker(scratch / "kafka") as broker:
        yield from more_processes(broker, scratch)
        yield from more_captures(broker, scratch, "Ascend captures", scratch / "PROF_small", "loss")
        yield from more_captures(broker, scratch, "HIP logs", scratch / "hip.log", "classify")
