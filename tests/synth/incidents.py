"""Logs of whole fleets, each with one story that triage must tell."""

import random

from synth import Fleet
from synth.codes import nccl_timeout

DEAD_GPU = "0000:4d:00"
ILLEGAL_ACCESS = "RuntimeError: CUDA error: an illegal memory access was encountered\n"
DEVICE_ASSERT = "RuntimeError: CUDA error: device-side assert triggered\n"
FALLEN_OFF = (
    f"[ 812.004411] NVRM: Xid (PCI:{DEAD_GPU}): 79, pid=5120, GPU has fallen off the bus.\n"
)


def buggy_job(fleet: Fleet, job: str, nodes: list[str], line: str = ILLEGAL_ACCESS) -> None:
    for node in nodes:
        fleet.path(node, "stderr.log", job).write_text(f"{job} starts on {node}\n{line}")


def sick_node(fleet: Fleet, node: str, jobs: list[str]) -> None:
    """Each job dies there, and runs nowhere else."""
    for job in jobs:
        buggy_job(fleet, job, [node])


def dead_gpu(fleet: Fleet, node: str, job: str, peers: list[str]) -> None:
    """The rank on the dead GPU hangs without a word, and all the others time out."""
    fleet.path(node, "kern.log").write_text(FALLEN_OFF)
    fleet.path(node, "stderr.log", job).write_text("step 90: loss 2.31\n")
    for rank, peer in enumerate(peers, 1):
        fleet.path(peer, "stderr.log", job).write_text(nccl_timeout(rank))


def add_to_chaos(fleet: Fleet, rng: random.Random, round: int) -> None:
    def names(stem: str, count: int) -> list[str]:
        return [f"{stem}-{round}-{n}" for n in range(count)]

    buggy_job(fleet, f"buggy-{round}", names("worker", rng.randint(2, 4)))
    sick_node(fleet, f"sick-{round}", names("unlucky", 3))
    dead_gpu(fleet, f"dead-{round}", f"stalled-{round}", names("peer", rng.randint(1, 3)))
