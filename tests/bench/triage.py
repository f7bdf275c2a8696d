"""The ceiling of one triage key: a cluster of 10,000 devices, on an ordinary day and in a storm."""

import random

from support.one_key import measure

from bench import Target

NODES, DEVICES_OF_A_NODE = 1250, 8
START_US, MINUTE_US, DAY_MINUTES = 1_772_496_000 * 10**6, 60 * 10**6, 24 * 60
JOB_SIZES = (1, 1, 1, 1, 2, 2, 4, 8, 16, 64)
JOB_MINUTES = (10, 360)
PLACEMENT_EVERY_MINUTES = 10
FAILING_JOBS = 0.3
FAILURES = ("api.app", "api.app", "api.capacity", "api.suspect", "crash.fault", "loss.gap")


def placement(time_us, node, job):
    return {"observed_at": time_us, "placement": {"job": job, "node": f"node-{node:04}"}}


def finding(rng, time_us, kind, node, job="", device=None):
    summary = {
        "id": rng.randbytes(16).hex(),
        "capture": rng.randbytes(16).hex(),
        "fingerprint": f"{kind} of {job}",
        "kind": kind,
        "severity": "error",
        "message": "cudaStreamSynchronize failed with error 700: an illegal memory access.",
        "node": f"node-{node:04}",
        "device": "" if device is None else f"0000:{device:02x}:00.0",
        "job": job,
        "observed_at": time_us,
    }
    return {"observed_at": time_us, "finding": summary}


def ordinary_day(rng, day):
    """Jobs keep every node busy, three in ten fail on all their nodes, and each hour a GPU dies."""
    idle, running = list(range(NODES)), []
    for minute in range(day * DAY_MINUTES, (day + 1) * DAY_MINUTES):
        now_us = START_US + minute * MINUTE_US
        yield {"observed_at": now_us}
        while idle:
            size = rng.choice(JOB_SIZES)
            running.append((f"job-{minute}-{len(idle)}", idle[:size], rng.randint(*JOB_MINUTES)))
            del idle[:size]
        for job, nodes, left in running:
            if left % PLACEMENT_EVERY_MINUTES == 0:
                yield from (placement(now_us, node, job) for node in nodes)
            if left == 0:
                idle += nodes
            if left == 0 and rng.random() < FAILING_JOBS:
                kind = rng.choice(FAILURES)
                yield from (finding(rng, now_us, kind, node, job) for node in nodes)
        running = [(job, nodes, left - 1) for job, nodes, left in running if left]
        if minute % 60 == 0:
            yield finding(rng, now_us, "device.hardware", rng.randrange(NODES), device=0)


def storm(rng, day, kind, job):
    """Within a second, every device reports."""
    start_us = START_US + day * DAY_MINUTES * MINUTE_US
    for node in range(NODES):
        for device in range(DEVICES_OF_A_NODE):
            yield finding(rng, start_us + node * 800, kind, node, job, device)


def run(scratch):
    rng = random.Random(1)
    phases = [
        ordinary_day(rng, 0),
        ordinary_day(rng, 1),
        storm(rng, 2, "api.peer_timeout", "everywhere"),
        storm(rng, 2, "device.hardware", ""),
    ]
    _, *measured = measure("triage", "evidence", scratch, phases)
    names = ("an ordinary day", "one job fails on every device", "every device breaks")
    for name, phase in zip(names, measured, strict=True):
        yield Target(
            f"triage of {NODES:,} nodes: {name}",
            phase.messages / phase.seconds,
            "messages a CPU-second",
            note=str(phase),
        )
