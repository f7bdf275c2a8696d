"""Job logs that grow at a set rate, for a shipper to follow."""

import random
import time
from dataclasses import dataclass
from pathlib import Path

from synth import Fleet
from synth.codes import healthy_hip_log

BLOCKS, CALLS_IN_A_BLOCK = 64, 250


@dataclass
class Log:
    path: Path
    lines: int = 0

    def add(self, text):
        """Gives the number of the first line."""
        with self.path.open("ab") as file:
            file.write(text)
        first, self.lines = self.lines + 1, self.lines + text.count(b"\n")
        return first

    def rotate(self):
        self.path.touch()
        self.path.replace(self.path.with_suffix(".log.1"))
        self.lines = 0


class Traffic:
    """A healthy HIP log on each of a fleet's nodes."""

    def __init__(self, fleet: Fleet):
        self.rng = random.Random(1)
        self.logs = [Log(fleet.path(node, "hip.log", "steady")) for node in fleet.nodes]
        self.blocks = [healthy_hip_log(self.rng, CALLS_IN_A_BLOCK).encode() for _ in range(BLOCKS)]
        self.written_bytes = 0

    def write_until(self, total_bytes):
        while self.written_bytes < total_bytes:
            block = self.rng.choice(self.blocks)
            self.rng.choice(self.logs).add(block)
            self.written_bytes += len(block)

    def flow(self, bytes_a_second, seconds, every=0.01):
        """Writes at that rate, and yields the time so far after each step."""
        started, before = time.monotonic(), self.written_bytes
        while (elapsed := time.monotonic() - started) < seconds:
            self.write_until(before + bytes_a_second * elapsed)
            yield elapsed
            time.sleep(every)
