"""`symbolize` beside llvm-symbolizer, and how the cost of voting grows."""

import random

from support.cli import TRACEWARDEN
from support.stacks import LIBC, random_addresses
from synth.stacks import Binary, bare_samples, load_address

from bench import Target, compare


def symbolizing(scratch):
    addresses = scratch / "addresses"
    addresses.write_text(random_addresses(LIBC, 200_000))
    ours, peer = compare(
        [TRACEWARDEN, "symbolize", LIBC], ["llvm-symbolizer", "--obj", LIBC], stdin=addresses
    )
    speed, note = peer.cpu_seconds / ours.cpu_seconds, f"{ours} against {peer}"
    yield Target("symbolize 200,000 libc addresses", speed, "x llvm-symbolizer", 8, note=note)
    yield Target("symbolize, memory", ours.peak_mib / peer.peak_mib, "x llvm-symbolizer", at_most=1)


def voting(scratch):
    rng, binary, commands = random.Random(1), Binary.make("app"), []
    binary.save(scratch / "symbols")
    for processes in (400, 4000):
        path = scratch / f"{processes}.txt"
        path.write_text(
            "".join(
                bare_samples(binary, load_address(rng), n + 1, rng, 100) for n in range(processes)
            )
        )
        commands.append([TRACEWARDEN, "run", "--symbols", scratch / "symbols", path])
    small, large = compare(*commands)
    growth = large.cpu_seconds / small.cpu_seconds
    yield Target(
        "voting on ten times the samples", growth, "x the CPU", at_most=13, note=str(large)
    )


def run(scratch):
    yield from symbolizing(scratch)
    yield from voting(scratch)
