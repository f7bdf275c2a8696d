"""The fault suite: the whole pipeline under faults must commit what an undisturbed one does.

Every generator in tests/synth that defines add_to_chaos supplies input.
"""

import random
from contextlib import ExitStack

from support.kafka import Pipeline

from chaos.brokers import Brokers
from chaos.deployment import Deployment, Rounds
from chaos.faults import Faults
from chaos.results import differences, results

PARTITIONS = 3


def run_suite(folder, seed, fault_count, broker_count, programs=None, say=print):
    """Gives the differences from an undisturbed run; none is a pass."""
    rounds = Rounds(folder / "input", seed)
    with ExitStack() as stack:
        brokers = stack.enter_context(Brokers(folder, broker_count))

        def deploy(rng, programs=None):
            pipeline = Pipeline(brokers.address, folder, PARTITIONS, broker_count, quiet=True)
            return stack.enter_context(
                Deployment(stack.enter_context(pipeline), rounds, rng, programs)
            )

        rng = random.Random(seed)
        disturbed = deploy(rng, programs)
        Faults(disturbed, brokers, rng, say).inflict(fault_count)
        disturbed.finish()
        disturbed.pipeline.ship(*rounds.ship_arguments(0))
        disturbed.settle()
        got = results(disturbed.pipeline)
        unheard = disturbed.unheard_incidents()
        disturbed.stop()

        calm = deploy(random.Random(seed))
        for number in range(rounds.count):
            calm.pipeline.ship(*rounds.ship_arguments(number))
        calm.settle()
        expected = results(calm.pipeline)

    sizes = ", ".join(f"{name} {counts.total()}" for name, counts in expected.items())
    say(f"{fault_count} faults over {rounds.count} rounds of input. Compared: {sizes}.")
    return differences(expected, got) + unheard
