"""A HIP log of 1 GB, against a mawk program that only tallies its returns."""

import random

from support.cli import TRACEWARDEN
from synth.codes import healthy_hip_log

from bench import Target, compare

LOG_BYTES = 10**9
TALLY = """
/: Returned hip/ {
    for (i = NF; i > 1; i--)
        if ($i == "Returned") { n[$(i - 1) " " $(i + 1)]++; break }
}
END { for (pair in n) print n[pair], pair }
"""


def run(scratch):
    path = scratch / "hip.log"
    block = healthy_hip_log(random.Random(1), 100_000).encode()
    with path.open("wb") as log:
        while log.tell() < LOG_BYTES:
            log.write(block)
    ours, mawk = compare([TRACEWARDEN, "run", "--json", path], ["mawk", TALLY, path])
    yield Target(
        "run on a 1 GB HIP log, against mawk",
        mawk.cpu_seconds / ours.cpu_seconds,
        "times as fast",
        at_least=2,
        note=f"ours {ours}; mawk {mawk}",
    )
