"""From a line written on a node until a reader has its finding, at half of full load.

Full load is the rate at which one shipper, one broker and every stage, all on this machine, get
through job logs together. The logs lie in memory, about 5 GiB of them, since a node does not share
its disk with a broker.
"""

import io
import itertools
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import fastavro
from confluent_kafka import Consumer, TopicPartition
from support.cli import TRACEWARDEN
from support.kafka import ANALYSIS_STAGES, Broker, Pipeline, schema
from support.process import wait_for
from support.traffic import Log, Traffic
from synth import PATH_LABELS, Fleet
from synth.codes import BANNER, LOST_GPU, HipThread, dmesg

from bench import REPEATS, Target

MIB = 1 << 20
BURST_BYTES = 768 * MIB
SECONDS, FAULTS_A_SECOND = 40, 25
# Left to the kernel, half a minute of the broker's data is written out at once, and all waits.
STEADY_WRITING = ["log.flush.interval.ms=500", "log.flush.scheduler.interval.ms=500"]


def full_load(pipeline, shipper, traffic):
    """In bytes a second, from one backlog."""
    shipper.pause()
    traffic.write_until(traffic.written_bytes + BURST_BYTES)
    started = time.monotonic()
    shipper.resume()
    wait_for(lambda: shipper.metric("shipped_bytes_total") >= traffic.written_bytes, "ship", 600)
    pipeline.drain()
    return BURST_BYTES / (time.monotonic() - started)


def failed_call(number):
    return HipThread(pid=10_000 + number).returned(f"hipCall{number}", "hipErrorIllegalAddress")


def faults(traffic, kernel_logs):
    """Each is a finding of its own: in turn in a quiet kernel log, and in a busy job log."""
    for number in itertools.count():
        lost = LOST_GPU.replace("0000:4d", f"{number:04x}:4d")
        yield traffic.rng.choice(kernel_logs), dmesg([lost], start=900 + 60 * number)
        yield traffic.rng.choice(traffic.logs), failed_call(number)


def reader_of_findings(pipeline):
    """It has had a message, so the time that it takes to connect is not counted."""
    consumer = Consumer(pipeline.client_settings | {"group.id": "-", "enable.auto.commit": False})
    topic = pipeline.prefix + "findings"
    consumer.list_topics(topic, timeout=60)
    consumer.assign([TopicPartition(topic, n, 0) for n in range(pipeline.partitions)])
    assert consumer.poll(60), "the load gave none of its harmless findings"
    return consumer


def arrivals(consumer, count):
    """When each of so many faults could first be read, by its file and line."""
    finding = fastavro.parse_schema(schema("finding"))
    seen = {}
    while len(seen) < count and (message := consumer.poll(30)):
        found = fastavro.schemaless_reader(io.BytesIO(message.value()[10:]), finding)
        if found["severity"] != "info":
            seen.setdefault((found["origin"]["file"], found["origin"]["line"]), time.monotonic())
    consumer.close()
    return seen


def delays(pipeline, traffic, kernel_logs, bytes_a_second):
    """Those of the faults under load, and of one that ends each job log, behind any backlog."""
    written, planted = {}, faults(traffic, kernel_logs)
    count = SECONDS * FAULTS_A_SECOND

    def plant(log, text):
        now = time.monotonic()
        written[str(log.path), log.add(text.encode())] = now

    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(arrivals, reader_of_findings(pipeline), count + len(traffic.logs))
        for elapsed in traffic.flow(bytes_a_second, SECONDS + 1):
            if len(written) < min(elapsed, SECONDS) * FAULTS_A_SECOND:
                plant(*next(planted))
        for log in traffic.logs:
            plant(log, failed_call(count))
        seen = reading.result()
    assert seen.keys() == written.keys(), seen.keys() ^ written.keys()
    taken = [seen[place] - written[place] for place in written]
    return taken[: -len(traffic.logs)], taken[-len(traffic.logs) :]


def measure(scratch, fleet):
    traffic = Traffic(fleet)
    kernel_logs = [Log(fleet.path(node, "kern.log")) for node in fleet.nodes]
    for log in kernel_logs:
        log.add(dmesg([BANNER], 0).encode())
    with (
        Broker(scratch / "kafka", *STEADY_WRITING) as broker,
        Pipeline(broker.address, scratch, partitions=4, quiet=True) as pipeline,
    ):
        for stage in [pipeline.start(name) for name in ANALYSIS_STAGES]:
            stage.await_ready()
        following = ["--follow", "--positions", scratch / "positions", *PATH_LABELS, fleet.root]
        shipper = pipeline.spawn([TRACEWARDEN, "ship"], *following).await_ready()
        full = statistics.median(full_load(pipeline, shipper, traffic) for _ in range(REPEATS))
        yield Target("full load, of job logs", full / MIB, "MiB a second")
        taken, of_last_lines = delays(pipeline, traffic, kernel_logs, full / 2)
    note = f"of {len(taken):,}; the median {statistics.median(taken):.2f}, worst {max(taken):.2f}"
    p99 = statistics.quantiles(taken, n=100)[-1]
    yield Target("  from line to finding at half of it, p99", p99, "s", at_most=1, note=note)
    yield Target("  the backlog when the writing stops", max(of_last_lines), "s", at_most=1)


def run(scratch):
    with tempfile.TemporaryDirectory(prefix="tracewarden-bench-", dir="/dev/shm") as folder:
        yield from measure(scratch, Fleet(Path(folder)))
