"""The captures on raw, put together again by a reader that shares no code with decode."""

from dataclasses import dataclass, field
from pathlib import PurePath


@dataclass
class Capture:
    """Of one file. `content` starts at offset `start`."""

    origin: dict
    start: int | None = None
    content: bytes = b""
    ended: bool = False
    messages: list[dict] = field(default_factory=list)

    @property
    def name(self):
        return PurePath(self.origin["file"]).name

    def add(self, message):
        self.messages.append(message)
        self.ended |= message["header"]["mark"] == "end"
        if message["header"]["mark"] != "data":
            return
        if self.start is None:
            self.start = message["offset"]
        at, chunk = message["offset"] - self.start, message["bytes"]
        assert 0 <= at <= len(self.content), f"a hole in {self.name}"
        seen = self.content[at : at + len(chunk)]
        assert chunk.startswith(seen), f"a repeat in {self.name} differs from what it repeats"
        assert not self.ended or seen == chunk, f"new bytes after the end of {self.name}"
        self.content += chunk[len(seen) :]


def captures_in(pipeline):
    """All but the shippers' own heartbeats."""
    captures = {}
    for message in pipeline.records("raw"):
        origin = message["header"]["origin"]
        if origin["file"]:
            captures.setdefault(origin["capture"], Capture(origin)).add(message)
    return list(captures.values())
