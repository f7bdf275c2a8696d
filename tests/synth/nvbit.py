"""The text of NVBit's mem_trace."""

MARK = "MEMTRACE: CTX 0x000055693b634ef0"


def launch(number: int, name: str) -> str:
    return (
        f"{MARK} - LAUNCH - Kernel pc 0x00007fe232fa0f00 - Kernel name {name} - grid launch id "
        f"{number} - grid size 2,2,1 - block size 64,1,1 - nregs 8 - shmem 256 - cuda stream id 0\n"
    )


def warp(number: int, cta: str, opcode: str, *addresses: int, slot: int = 0) -> str:
    lanes = "".join(f"0x{address:016x} " for address in [*addresses, *[0] * 32][:32])
    return f"{MARK} - grid_launch_id {number} - CTA {cta} - warp {slot} - {opcode} - {lanes}\n"
