"""`run` on a large Ascend capture whose workload changes halfway, beside md5sum."""

import shutil
import subprocess

from support.cli import BUILD, TRACEWARDEN, tracewarden
from synth.ascend import Device, workload, write_capture

from bench import Target, compare, cost_of

GIB = 1 << 30


def generate(root, size):
    """Gives the number of tasks. The small capture under it leaves its context and its names."""
    write_capture(root, Device(workload(100)))
    return int(subprocess.check_output([BUILD / "tools" / "ascend_bulk", root, str(size)]))


def run(scratch):
    root = scratch / "PROF_bulk"
    tasks = generate(root, GIB)
    report = tracewarden("run", root).stdout
    assert f" {tasks:,} " in report and "no findings" in report and "(no name)" not in report, (
        report
    )

    files = [path for path in root.rglob("*") if path.is_file()]
    ours, peer = compare([TRACEWARDEN, "run", root], ["md5sum", *files])
    ratio = ours.cpu_seconds / peer.cpu_seconds
    note = f"{ours}; md5sum {peer}; {tasks:,} tasks"
    yield Target("run on a 1 GiB Ascend capture", ratio, "x md5sum's CPU", at_most=1, note=note)
    yield Target("  its peak memory", ours.peak_mib, "MiB", at_most=128)

    shutil.rmtree(root)
    generate(root, 10 * GIB)
    large = cost_of([TRACEWARDEN, "run", root], statuses=(0,))
    growth = large.peak_mib / ours.peak_mib
    yield Target("  at 10 GiB", growth, "x that memory", at_most=1.25, note=str(large))
