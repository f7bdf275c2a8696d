"""The packets that a program sends to Ascend's mssanitizer, with the smallest thread areas."""

import struct

AREA_BYTES = 400
# The global head of each version: its switches, and where it has the chunk count, area and UB.
LAYOUTS = {"26.2": (range(15, 20), 32, 72, 120), "26.1": (range(15, 19), 24, 64, 112)}
GM, UB = 1, 6
READ, WRITTEN = 1, 3
# What the tool prints, among a program's own lines.
REPORTS = """\
====== ERROR: my test's own banner
[mssanitizer] Start memcheck sanitizer on kernel sum
====== WARNING: out of bounds of size 4
======    at 0x40 on UB when writing data in "sum(int, float)"
======    by thread (1,0,0) in block aiv(0) on device 1
======    code in s.cc:12 (serialNo:6)
======  ERROR:  Potential WAW hazard detected at UB in "sum(int, float)":
======     Write Thread (0,0,0) at WAW()+0x40 in block 0 (aiv) on device 1 at s.cc:11 (serialNo:0)
step 3 of 9
======     Write Thread (1,0,0) at WAW()+0x40 in block 0 (aiv) on device 1 at s.cc:12 (serialNo:0)

====== ERROR: Sync error detected. Unpaired set_flag instructions detected
======    in block aiv(0-2,5) on device 1
[mssanitizer] [warning] 7 records undetected in block 0, please use --cache-size=74
"""


def filled(size: int, *fields: tuple) -> bytes:
    """Zeros, with each (offset, struct format, values...) packed in."""
    data = bytearray(size)
    for offset, layout, *values in fields:
        struct.pack_into("<" + layout, data, offset, *values)
    return bytes(data)


def packet(kind: int, body: bytes) -> bytes:
    length = struct.pack("<Q", len(body)) if kind in (2, 3, 1001) else b""
    return struct.pack("<I", kind) + length + body


def device(number: int) -> bytes:
    return packet(0, filled(16, (0, "I", 42), (12, "i", number)))


def kernel(name: str, blocks: int) -> bytes:
    return packet(1, filled(2064, (8, "I", blocks), (15, "16s", name.encode())))


def host(operation: str, address: int, size: int = 0, source: int = 3) -> bytes:
    number = ["allocate", "free", "copy", "read", "write"].index(operation)
    return packet(1000, filled(48, (0, "IB", number, source), (16, "QQ", address, size)))


def error(record_type, error_type, address, amount, pc, space=GM, data_type=15) -> bytes:
    """A thread's entry for one faulting access."""
    head = filled(36, (0, "IIIH", 60000, 1, record_type, 72))
    record = filled(72, (0, "QQ", address, 4), (32, "Q", pc), (64, "iB", space, data_type))
    return head + record + filled(144, (48, "iB", space, error_type), (80, "QQ", address, amount))


def run(address: int, size: int, state: int, pc: int, thread: int = 0) -> bytes:
    return filled(24, (0, "QQH", address, pc << 32 | state << 11 | thread, size))


def chunk(version, blocks, block, entries=(), runs=(), dropped=0, scalar=bytes(36)) -> bytes:
    """A block that made one call. Thread n has the nth entry."""
    switches, count_at, area_at, ub_at = LAYOUTS[version]
    sizes = (count_at, "Q", 3 * blocks), (area_at, "Q", AREA_BYTES), (ub_at, "I", 1024)
    body = filled(55424, (0, "8s", b"\x5a" * 8), *sizes, *((at, "B", 1) for at in switches))
    if block is None:
        return packet(1001, body + bytes(192))
    footprint = filled(64, (8, "Q", len(runs))) + b"".join(runs)
    counts = (0, "QQQQ", 1, 1, len(scalar), len(scalar))
    body += filled(192, counts, (72, "QIIH", len(footprint), 1, 1, block)) + scalar
    threads = b"".join(
        filled(832, (0, "QQQQ", 1 + dropped, 1, 0, len(entry))) + entry.ljust(AREA_BYTES, b"\0")
        for entry in entries
    )
    return packet(1001, body + threads.ljust(2048 * (832 + AREA_BYTES), b"\0") + footprint)


def launch(version: str, name: str, *blocks: dict, binary: bytes = b"") -> bytes:
    """Each block is the keyword arguments of its chunk."""
    used = [chunk(version, len(blocks), n, **block) for n, block in enumerate(blocks)]
    unused = [chunk(version, len(blocks), None)] * (2 * len(blocks))
    return b"".join([kernel(name, len(blocks)), packet(2, binary), *used, *unused])
