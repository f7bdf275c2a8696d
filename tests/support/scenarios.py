"""Forty-six small kernels with their right verdicts, which are model-labelled.

G is 256 bytes that the host wrote, N is 256 bytes that nothing wrote, U is 1,024 bytes of shared
memory and P is the stack. A block has the threads t0 to t3, and b1 is a second block. R4, W4 and A4
read, write and atomically add 4 bytes. Step i has the program counter 0x100 + 8i, or that of the
step after an @. `bar` is a barrier that every thread reaches, or only those named.

A verdict is a kind, then what the finding's details or count must be.
"""

import re

from synth import simt

BASES = {"G": 0x300000010000, "N": 0x300000020000, "U": 0, "P": 0}
SPACES = {"G": "global", "N": "global", "U": "shared", "P": "stack"}
OPERATIONS = {"R": "read", "W": "write", "A": "atomic"}
T0_T1 = "other_thread=(0,0,0) thread=(1,0,0)"

TABLE = f"""
s01 | t0 W4 G+0; t1 W4 G+4; t2 R4 G+8; t3 R4 G+252 |
s02 | t1 R4 G+256 | illegal_read bytes=4
s03 | t2 W4 G-4 | illegal_write bytes=4
s04 | t0 W8 G+252 | misaligned alignment=8; illegal_write bytes=4
s05 | t0 A4 G+256 | illegal_read bytes=4; illegal_write bytes=4
s06 | t0 W4 U+1020; t1 W4 U+1024 | illegal_write bytes=4 thread=(1,0,0) space=shared
s07 | t0 W8 U+1020 | misaligned alignment=8; illegal_write bytes=4
s08 | t0 R4 G+2 | misaligned alignment=4
s09 | t0 R1 G+3; t1 R2 G+6; t2 R16 G+16 |
s10 | t0 R16 G+8 | misaligned alignment=16
s11 | t0 W4 P+2; t1 W4 P+100000 | misaligned alignment=4 thread=(0,0,0)
s12 | free G; t0 R4 G+0 | illegal_read bytes=4 cause=freed
s13 | readonly G; t0 R4 G+0; t1 W4 G+4 | illegal_write bytes=4 thread=(1,0,0) cause=read-only
s14 | b0t1 R4 G+256 @1; b1t1 R4 G+256 @1 | illegal_read blocks=0-1 count=2
s15 | t0 W4 G+0; t1 W4 G+0 | waw {T0_T1}
s16 | t0 W4 G+0; t1 R4 G+0 | raw {T0_T1}
s17 | t0 R4 G+0; t1 W4 G+0 | war {T0_T1}
s18 | t1 W4 G+0; t0 R4 G+0 | raw other_thread=(1,0,0) thread=(0,0,0)
s19 | t0 R4 G+0; t1 R4 G+0 |
s20 | t0 W4 G+0; t0 R4 G+0; t0 W4 G+0 |
s21 | t0 W1 G+0; t1 W1 G+1 |
s22 | t0 W8 G+0; t1 W2 G+6 | waw {T0_T1} bytes=2 address=0x300000010006
s23 | t0 W4 U+0; bar; t1 R4 U+0 |
s24 | t0 W4 G+0; bar; t1 W4 G+0 |
s25 | t0 R4 G+0; t1 R4 G+0; t1 W4 G+0 | war {T0_T1}
s26 | t0 W4 G+0; bar; t1 R4 G+0; t2 W4 G+0 | war other_thread=(1,0,0) thread=(2,0,0)
s27 | t0 R4 G+0; bar; t1 R4 G+0; t1 W4 G+0 |
s28 | t0 A4 G+0; t1 A4 G+0; t2 A4 G+0 |
s29 | t0 W4 G+0; t1 A4 G+0 | atomic {T0_T1} access=atomic other_access=write
s30 | t0 A4 G+0; t1 W4 G+0 | atomic {T0_T1} access=write other_access=atomic
s31 | b0t0 W4 G+0; b1t0 W4 G+0 | waw cause=different
s32 | b0t0 W4 G+0; bar; b1t0 R4 G+0 | raw cause=different
s33 | b0t0 W4 U+0; b1t0 W4 U+0 |
s34 | b0t0 A4 G+0; b1t0 A4 G+0 |
s35 | b0t0 W4 G+0; launch; b1t0 W4 G+0 |
s36 | t0 R4 N+0 | uninitialized bytes=4
s37 | t0 W2 N+0; t0 R4 N+0 | uninitialized bytes=2 address=0x300000020002
s38 | t0 R4 U+0 | uninitialized bytes=4 space=shared
s39 | t0 A4 N+0 | uninitialized bytes=4 count=1
s40 | t0 W4 N+0; launch; t1 R4 N+0 |
s41 | bar t0 t1 | divergence count=2 cause=(2,0,0) cause=(3,0,0)
s42 | bar; bar t0 t1 t2; bar t0 t1 t2 t3 | divergence count=1 cause=(3,0,0) site=0x110
s43 | t0 R4 G+0; end; free G; free G | illegal_free address=0x300000010000 cause=double
s44 | t0 R4 G+0; end; free G+16; keep G | illegal_free address=0x300000010010; leak bytes=256
s45 | t0 W4 N+0; t1 R4 G+0; unused | unused bytes=252 address=0x300000020000
s46 | {"; ".join(f"t0 W4 G+{256 + 4 * n}" for n in range(6))} | {"illegal_write;" * 6}
"""


def _split(text):
    return [part.split() for part in text.split(";") if part.strip()]


SCENARIOS = {
    name.strip(): (_split(steps), _split(verdicts))
    for name, steps, verdicts in (row.split("|") for row in TABLE.strip().split("\n"))
}


def _address(place):
    return BASES[place[0]] + int(place[1:] or 0)


def _kernel_step(number, words):
    number = int(words.pop()[1:]) if words[-1].startswith("@") else number
    site = "CodeSite", {"id": number, "frames": [{"address": 0x100 + 8 * number, "method": "none"}]}
    if words[0] == "bar":
        threads = [int(word[1:]) for word in words[1:]] or range(4)
        arrivals = [{"site": number, "first_thread": t, "threads": 1} for t in threads]
        return [site, ("Barrier", {"block": 0, "arrivals": arrivals})]
    block, thread = re.fullmatch(r"(?:b(\d))?t(\d)", words[0]).groups("0")
    size = int(words[1][1:])
    what = int(block), int(thread), OPERATIONS[words[1][0]], _address(words[2])
    return [site, simt.access(number, *what, size=size, alignment=size, space=SPACES[words[2][0]])]


def events_of(name):
    """The scenario as a full stream of accesses."""
    live = [BASES["G"], BASES["N"]]
    events = [("Allocation", {"address": base, "size": 256}) for base in live]
    events.append(("HostWrite", {"address": BASES["G"], "size": 256}))
    running = False
    for number, words in enumerate(SCENARIOS[name][0], 1):
        if words[0] in ("free", "keep"):
            live = [base for base in live if base != _address(words[1])]
            events += [("Deallocation", {"address": _address(words[1])})] * (words[0] == "free")
        elif words[0] == "readonly":
            span = {"address": _address(words[1]), "size": 256}
            events.append(("Permission", {**span, "readable": True, "writable": False}))
        elif words[0] in ("launch", "end", "unused"):
            events.append(("KernelEnd", {}))
            running = False
        else:
            events += [] if running else [simt.launch("k", 2, 4, shared_bytes=1024)]
            events += _kernel_step(number, list(words))
            running = True
    return events + [("Deallocation", {"address": base}) for base in live]


def options_of(name):
    return ["--check-leaks"] + ["--check-unused"] * (["unused"] in SCENARIOS[name][0])


def assert_verdicts(alarms, verdicts):
    """Each verdict has a finding of its own, and there is no other."""
    alarms = sorted(alarms, key=lambda finding: finding["kind"].split(".")[1])
    assert [finding["kind"].split(".")[1] for finding in alarms] == sorted(v[0] for v in verdicts)
    for finding, (_, *facts) in zip(alarms, sorted(verdicts), strict=True):
        known = finding["details"] | {"count": str(finding["count"])}
        for name, value in (fact.split("=") for fact in facts):
            assert value in known[name] if name in ("cause", "site") else value == known[name], (
                known
            )
