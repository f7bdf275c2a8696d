"""Stages on a real broker: a 2 GiB backlog beside a bare copy, a restart, and idleness."""

import time

from support.cli import BUILD
from support.kafka import ANALYSIS_STAGES, Broker, Pipeline
from support.messages import whole_capture
from support.process import wait_for

from bench import Target, cost_of
from bench.ascend import GIB, generate

CAPTURES = 4
DEFAULT_MEMORY_MIB = 256
IDLE_SECONDS = 20


def drain_backlog(pipeline, name, topic):
    started = time.monotonic()
    stage = pipeline.start(name)
    pipeline.drain(timeout=1200)
    seconds, cpu_seconds = time.monotonic() - started, stage.cpu_seconds()
    time.sleep(1)  # for the metrics to be published
    messages, mib = stage.metric("input_messages_total"), stage.metric("input_bytes_total") / 2**20
    work = f"{name} on Kafka, {mib:,.0f} MiB of backlog"
    yield Target(work, stage.peak_mib(), "MiB", at_most=DEFAULT_MEMORY_MIB)
    assert stage.stop() == 0

    started = time.monotonic()
    topics = [pipeline.prefix + topic, pipeline.prefix + "dead"]
    floor = cost_of([BUILD / "tools" / "bare_copy", pipeline.brokers, *topics, int(messages)])
    floor_seconds = time.monotonic() - started
    note = f"{cpu_seconds:.2f} s; the copy {floor}"
    yield Target("  its CPU", cpu_seconds / floor.cpu_seconds, "x a bare copy's", None, 1.5, note)
    note = f"{seconds:.1f} s; the copy {floor_seconds:.1f} s"
    yield Target("  its elapsed time", seconds / floor_seconds, "x a bare copy's", note=note)


def restart(pipeline, name, *options):
    """From starting a stopped stage again until it has committed a new message."""
    stage = pipeline.start("decode", *options).await_ready()
    assert stage.stop() == 0
    pipeline.produce("raw", whole_capture(name, b"text\n"))
    started = time.monotonic()
    stage.start()
    wait_for(lambda: not any(lag for _, lag in pipeline.lag("decode").values()), "work to resume")
    yield Target(
        f"work resumes after a clean restart, {name}", time.monotonic() - started, "s", None, 5
    )
    assert stage.stop() == 0


def idle(pipeline):
    stages = {name: pipeline.start(name) for name in ANALYSIS_STAGES}
    before = {name: stage.await_ready().cpu_seconds() for name, stage in stages.items()}
    time.sleep(IDLE_SECONDS)
    busy = {n: 100 * (s.cpu_seconds() - before[n]) / IDLE_SECONDS for n, s in stages.items()}
    sizes = {name: stage.peak_mib() for name, stage in stages.items()}
    for figures, unit, limit in (sizes, "MiB", 32), (busy, "% of a core", 1):
        worst = max(figures, key=figures.get)
        yield Target("the costliest idle stage", figures[worst], unit, at_most=limit, note=worst)


def run(scratch):
    with Broker(scratch / "kafka") as broker:
        with Pipeline(broker.address, scratch, quiet=True) as pipeline:
            yield from idle(pipeline)
        with Pipeline(broker.address, scratch, partitions=CAPTURES, quiet=True) as pipeline:
            generate(scratch / "PROF_bulk", 2 * GIB // CAPTURES)
            for number in range(CAPTURES):
                pipeline.ship("--node", f"node-{number}", scratch / "PROF_bulk")
            yield from drain_backlog(pipeline, "decode", "raw")
            yield from drain_backlog(pipeline, "loss", "pmu")
            assert pipeline.messages("findings") == []
            yield from restart(pipeline, "unnamed")
            yield from restart(pipeline, "with --instance", "--instance", "a")
