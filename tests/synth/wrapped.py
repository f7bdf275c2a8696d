"""The same text as other systems store it."""

import json
import random
from collections.abc import Callable

from synth import Fleet
from synth.chatter import chatter
from synth.codes import HipThread

TIME = "2026-03-03T09:15:02.120044712Z"


def parts_of(line: str, size: int) -> list[str]:
    return [line[at : at + size] for at in range(0, len(line) or 1, size)]


def each_line(text: str, change: Callable[[str], str]) -> str:
    return "".join(change(line) + "\n" for line in text.removesuffix("\n").split("\n"))


def cri(text: str, part_size: int = 16384) -> str:
    def wrap(line: str) -> str:
        *partial, final = parts_of(line, part_size)
        starts = "".join(f"{TIME} stderr P {part}\n" for part in partial)
        return f"{starts}{TIME} stderr F {final}"

    return each_line(text, wrap)


def docker(text: str, part_size: int = 16384) -> str:
    def wrap(line: str) -> str:
        parts = parts_of(line + "\n", part_size)
        entries = ({"log": part, "stream": "stderr", "time": TIME} for part in parts)
        return "\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)

    return each_line(text, wrap)


def add_to_demo(fleet: Fleet) -> None:
    log = "".join(chatter(random.Random(16), 300))
    fleet.path("node-16", "container.log", "notebook").write_bytes(cri(log).encode())


def add_to_chaos(fleet: Fleet, rng: random.Random, round: int) -> None:
    """Files whose every line needs state that a restart could lose."""
    node, job, thread = rng.choice(fleet.nodes), f"wrapped-{round}", HipThread(pid=round + 100)
    failing = (line + thread.call("hipFree", "hipErrorInvalidValue") for line in chatter(rng, 120))
    log = "".join(failing)
    fleet.path(node, "cri.log", job).write_bytes(cri(log, 50).encode())
    fleet.path(node, "docker.log", job).write_bytes(docker(log, 50).encode())
    fleet.path(node, "powershell.log", job).write_bytes(log.replace("\n", "\r\n").encode("utf-16"))
    numbers = (n for n in range(600) if rng.random() > 0.02)
    records = "".join(f"6,{n},{n * 1000},-;eth0: round {round}\n" for n in numbers)
    fleet.path(node, f"kmsg-{round}.log").write_text(records)
