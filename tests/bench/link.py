"""The cost of a run in a large cohort, against the same runs spread over many small ones."""

import math
import random

from support.cli import TRACEWARDEN
from synth.links import CLASSES, host_run

from bench import Target, compare

NODES, SMALL_FLEET, ROUNDS = 8_000, 125, 2


def run(scratch):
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
