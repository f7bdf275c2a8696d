"""The kernels of tests/kernels, and what Oclgrind's own checkers say about a run."""

import re
from dataclasses import dataclass
from pathlib import Path

from support.cli import ROOT

RACES = {"race.raw", "race.war", "race.waw", "race.atomic"}
ILLEGAL = {"memory.illegal_read", "memory.illegal_write"}
# Words in the first line of one of Oclgrind's messages, and the kinds that may answer to it.
VERDICTS = {
    "Invalid read": {"memory.illegal_read"},
    "Invalid write": {"memory.illegal_write"},
    "exceeds static array size": ILLEGAL,
    "not aligned": {"memory.misaligned"},
    "Unaligned address": {"memory.misaligned"},
    "Read-write data race": RACES - {"race.waw"},
    "Write-write data race": {"race.waw", "race.atomic"},
    "divergence detected": {"sync.divergence"},
    "without waiting": {"sanitizer.other"},
}


@dataclass
class Kernel:
    name: str
    source: str
    global_size: str
    group_size: str
    arguments: str
    alarms: frozenset[str]

    def write_sim(self, folder: Path) -> Path:
        source = folder / f"{self.name}.cl"
        source.write_text(self.source)
        sizes = (
            " ".join([*size.split(), "1", "1"][:3]) for size in (self.global_size, self.group_size)
        )
        sim = source.with_suffix(".sim")
        arguments = self.arguments.replace(" <", "\n<")
        sim.write_text("\n".join([str(source), self.name, *sizes, arguments, ""]))
        return sim


def kernels_in(file: str) -> dict[str, Kernel]:
    found = {}
    for block in (ROOT / "tests" / "kernels" / file).read_text().split("\n//! ")[1:]:
        header, source = block.split("\n", 1)
        global_size, group_size, arguments, alarms = header.split("|")
        name = re.search(r"kernel void (\w+)", source)[1]
        found[name] = Kernel(
            name, source, global_size, group_size, arguments, frozenset(alarms.split())
        )
    return found


def oclgrind_faults(log: str) -> set[tuple[str, frozenset[int]]]:
    """The words that class each message, and the source lines that it names."""
    faults = set()
    for message in re.split(r"\n(?=\S)", log):
        lines = frozenset(int(line) for line in re.findall(r"At line ([1-9]\d*)", message))
        faults |= {(words, lines) for words in VERDICTS if words in message.split("\n")[0]}
    return faults


def unanswered(faults, findings) -> list:
    """Oclgrind's faults for which no finding has a fitting kind and all the same lines."""

    def answers(finding, words, lines):
        return finding["kind"] in VERDICTS[words] and lines <= {
            frame["line"] for frame in finding["frames"]
        }

    return [fault for fault in faults if not any(answers(f, *fault) for f in findings)]
