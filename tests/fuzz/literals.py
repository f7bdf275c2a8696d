"""The string literals of our own sources: those of a parser are its dictionary, and those of its
tests are examples of its input."""

import ast
import codecs
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from support.cli import ROOT

C_STRING = rb'"((?:[^"\\\n]|\\.)*)"'
# Comments, includes and characters are matched only so that their quotes are passed over.
C_TOKEN = re.compile(rb"/\*.*?\*/|#include[^\n]*|'(?:[^'\\]|\\.)'|((?:%s\s*)+)" % C_STRING, re.S)
LONGEST_WORD_BYTES = 48


def _of_c(source: bytes) -> Iterator[bytes]:
    for token in C_TOKEN.finditer(source):
        parts = re.findall(C_STRING, token[1] or b"")
        yield b"".join(codecs.escape_decode(part.replace(b"\\u", b"u"))[0] for part in parts)


def _of_python(source: bytes) -> Iterator[bytes]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            parts = (p.value if isinstance(p, ast.Constant) else "1" for p in node.values)
            yield "".join(parts).encode(errors="replace")
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value.encode(errors="replace")


def literals(patterns: Iterable[str]) -> list[bytes]:
    """Those of the files that the patterns match, each once."""
    found = set()
    for path in (path for pattern in patterns for path in ROOT.glob(pattern)):
        found.update((_of_python if path.suffix == ".py" else _of_c)(path.read_bytes()))
    return sorted(found - {b""})


def write_dictionary(path: Path, patterns: Iterable[str]) -> None:
    limits = [str(2**bits + n).encode() for bits in (31, 32, 63, 64) for n in (-1, 0)]
    words = [w for w in literals(patterns) if len(w) <= LONGEST_WORD_BYTES and b"%" not in w]
    words += [*limits, b"-9223372036854775808", b"ffffffffffffffff", b"1e308", b"nan"]
    path.write_text("".join('"' + "".join(f"\\x{b:02x}" for b in word) + '"\n' for word in words))
