"""Stages on a real broker: a 2 GiB backlog beside a bare copy, a restart, light load and none."""

import time
from statistics import median

from support.alerting import Receiver
from support.backlog import HeldStage
from support.cli import BUILD, TRACEWARDEN
from support.kafka import ANALYSIS_STAGES, INPUTS, Broker, Pipeline
from support.messages import whole_capture
from support.process import wait_for
from support.traffic import Traffic
from synth import PATH_LABELS, Fleet

from bench import REPEATS, Target, cost_of
from bench.ascend import GIB, generate

BACKLOG_STAGES = ["decode", "loss"]
CAPTURES = 4
# Those of a stage's producer. Without them the copy wastes time that a stage does not.
OUR_SETTINGS = ["linger.ms", "250", "batch.size", "524288"]
DEFAULT_MEMORY_MIB = 256
IDLE_SECONDS = 20
QUIET_LOGS = 16
DEFAULT_PARTITIONS = 12
LIGHT_LOAD_BYTES_A_SECOND, LIGHT_LOAD_SECONDS = 1 << 20, 20


def copy_cost(pipeline, topic, messages, settings):
    topics = [pipeline.prefix + topic, pipeline.prefix + "dead"]
    return cost_of([BUILD / "tools" / "bare_copy", pipeline.brokers, *topics, messages, *settings])


def one_backlog(broker, scratch, capture):
    """By stage: its work, and the CPU of copying its input with our settings and with none."""
    with Pipeline(broker.address, scratch, partitions=CAPTURES, quiet=True) as pipeline:
        stages = [HeldStage(pipeline, name) for name in BACKLOG_STAGES]
        for number in range(CAPTURES):
            pipeline.ship("--node", f"node-{number}", capture)
        costs = {}
        for stage in stages:
            work, [topic] = stage.work_off(), INPUTS[stage.name]
            copies = (copy_cost(pipeline, topic, work.messages, s) for s in (OUR_SETTINGS, []))
            costs[stage.name] = work, *(copy.cpu_seconds for copy in copies)
        assert pipeline.messages("findings") == []
        return costs


def rest_after_a_backlog(broker, scratch, capture):
    with Pipeline(broker.address, scratch, partitions=CAPTURES, quiet=True) as pipeline:
        for number in range(CAPTURES):
            pipeline.ship("--node", f"node-{number}", capture)
        stages = {name: pipeline.start(name).await_ready() for name in BACKLOG_STAGES}
        pipeline.drain(timeout=1200)
        time.sleep(IDLE_SECONDS)
        sizes = {name: stage.resident_mib() for name, stage in stages.items()}
    worst = max(sizes, key=sizes.get)
    return Target("the larger of them, idle again", sizes[worst], "MiB", at_most=32, note=worst)


def backlogs(broker, scratch):
    generate(scratch / "PROF_bulk", 2 * GIB // CAPTURES)
    rounds = [one_backlog(broker, scratch, scratch / "PROF_bulk") for _ in range(REPEATS)]
    for name in BACKLOG_STAGES:
        works, tuned, plain = zip(*(costs[name] for costs in rounds), strict=True)
        ours, tuned, plain = map(median, ([work.cpu_seconds for work in works], tuned, plain))
        work, peak_mib = works[0], max(work.peak_mib for work in works)
        note = f"{work.records:,} records, {work.output_mib:,.0f} MiB written"
        title = f"{name} on Kafka, {work.input_mib:,.0f} MiB of backlog"
        yield Target(title, peak_mib, "MiB", at_most=DEFAULT_MEMORY_MIB, note=note)
        note = f"{ours:.2f} s against {tuned:.2f} s"
        yield Target("  its CPU", ours / tuned, "x a bare copy's", at_most=1.5, note=note)
        note = f"{plain:.2f} s"
        yield Target("  with the copy left at the library's defaults", ours / plain, "x", note=note)
    yield rest_after_a_backlog(broker, scratch, scratch / "PROF_bulk")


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


def start_everything(pipeline, scratch, receiver):
    """The shipper follows a node's worth of quiet logs."""
    (scratch / "logs").mkdir()
    for number in range(QUIET_LOGS):
        (scratch / "logs" / f"{number}.log").write_text("text\n")
    following = ["--follow", "--positions", scratch / "positions", scratch / "logs"]
    return {name: pipeline.start(name) for name in ANALYSIS_STAGES} | {
        "alert": pipeline.start("alert", "--webhook", receiver.url),
        "ship": pipeline.spawn([TRACEWARDEN, "ship"], *following),
    }


def idle(stages):
    before = {name: stage.await_ready().cpu_seconds() for name, stage in stages.items()}
    time.sleep(IDLE_SECONDS)
    busy = {n: 100 * (s.cpu_seconds() - before[n]) / IDLE_SECONDS for n, s in stages.items()}
    sizes = {name: stage.peak_mib() for name, stage in stages.items()}
    for figures, unit, limit in (sizes, "MiB", 32), (busy, "% of a core", 1):
        worst = max(figures, key=figures.get)
        yield Target("the costliest idle stage", figures[worst], unit, at_most=limit, note=worst)


def light_load(pipeline, scratch):
    """Here most of the cost is that of ten transactions a second."""
    fleet = Fleet(scratch / "fleet")
    traffic = Traffic(fleet)
    stages = {name: pipeline.start(name).await_ready() for name in ("decode", "classify")}
    following = ["--follow", "--positions", scratch / "fleet-positions", *PATH_LABELS, fleet.root]
    pipeline.spawn([TRACEWARDEN, "ship"], *following).await_ready()
    before = {name: stage.cpu_seconds() for name, stage in stages.items()}
    for _ in traffic.flow(LIGHT_LOAD_BYTES_A_SECOND, LIGHT_LOAD_SECONDS):
        pass
    pipeline.drain()
    for name, stage in stages.items():
        assert stage.metric("input_messages_total"), f"{name} had nothing to do"
        busy = 100 * (stage.cpu_seconds() - before[name]) / LIGHT_LOAD_SECONDS
        yield Target(f"{name}, on 1 MiB a second of job logs", busy, "% of a core")


def run(scratch):
    with Broker(scratch / "kafka") as broker:
        with Receiver() as receiver, Pipeline(broker.address, scratch, quiet=True) as pipeline:
            yield from idle(start_everything(pipeline, scratch, receiver))
        with Pipeline(broker.address, scratch, quiet=True) as pipeline:
            yield from restart(pipeline, "unnamed")
            yield from restart(pipeline, "with --instance", "--instance", "a")
        with Pipeline(broker.address, scratch, DEFAULT_PARTITIONS, quiet=True) as pipeline:
            yield from light_load(pipeline, scratch)
        yield from backlogs(broker, scratch)
