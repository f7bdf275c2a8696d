"""The ceiling of one link key, and how the cost of a run grows with its cohort."""

import math
import random

from support.cli import TRACEWARDEN
from support.one_key import measure
from synth.links import CLASSES, address, host_run

from bench import Target, compare

NODES, SMALL_FLEET, ROUNDS = 8_000, 125, 2
CLUSTER_NODES, GPUS, EARLIER_ROUNDS = 1250, range(8), 8
START_US, HOUR_US = 1_772_496_000 * 10**6, 3600 * 10**6


def rates(rng, share):
    """Each GPU to and from the host, and to each other GPU: 72 rates."""

    def rate(direction, gpu, healthy):
        return {"tool": "nvbandwidth", "test": direction, "direction": direction} | {
            "gpu": gpu,
            "device": address(gpu),
            "bytes_per_second": healthy * share * rng.gauss(1, 0.01),
        }

    for gpu in GPUS:
        yield from (rate(direction, gpu, 55e9) for direction in ("h2d", "d2h"))
        for peer in GPUS:
            if peer != gpu:
                yield rate("p2p", gpu, 370e9) | {"peer_gpu": peer, "peer_device": address(peer)}


def rounds(rng, hours, share=1.0):
    """At each hour every node reports at once. One in 400 is always slow."""
    for hour in hours:
        for node in range(CLUSTER_NODES):
            origin = {"node": f"node-{node:04}", "capture": rng.randbytes(16).hex()}
            yield {
                "header": {"origin": origin, "observed_at": START_US + hour * HOUR_US},
                "measurements": list(rates(rng, share if node % 400 else share / 2)),
            }


def ceiling(scratch):
    rng = random.Random(1)
    phases = [
        rounds(rng, range(EARLIER_ROUNDS)),
        rounds(rng, [EARLIER_ROUNDS]),
        rounds(rng, [EARLIER_ROUNDS + 1], share=0.5),
    ]
    _, *measured = measure("link", "link_batch", scratch, phases)
    for name, phase in zip(("all report", "every link halves"), measured, strict=True):
        yield Target(
            f"link of {CLUSTER_NODES:,} nodes, 72 rates a run: {name}",
            phase.messages / phase.seconds,
            "runs a CPU-second",
            note=str(phase),
        )


def growth(scratch):
    rng = random.Random(1)
    model = next(iter(CLASSES))
    large, small = scratch / "large.log", scratch / "small.log"
    with large.open("w") as one_class, small.open("w") as many_classes:
        for n in list(range(NODES)) * ROUNDS:
            text = host_run(f"n{n}", model, rng, {0: 0.5} if n % 401 == 0 else {})
            one_class.write(text.replace(model, "model 00"))
            many_classes.write(text.replace(model, f"model {n // SMALL_FLEET:02}"))
    in_large, in_small = compare(*([TRACEWARDEN, "run", "--json", log] for log in (large, small)))
    yield Target(
        f"a link run among {NODES:,} nodes",
        in_large.cpu_seconds / in_small.cpu_seconds,
        f"times the CPU of one among {SMALL_FLEET}",
        at_most=round(math.log(NODES) / math.log(SMALL_FLEET), 2),
        note=f"{NODES * ROUNDS / in_large.cpu_seconds:,.0f} runs of 16 rates a second on one key, "
        f"decoding included; {in_large} against {in_small}",
    )


def run(scratch):
    yield from ceiling(scratch)
    yield from growth(scratch)
