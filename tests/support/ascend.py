"""Shared by the tests of Ascend captures."""

import csv
import io
import shutil

from support.cli import alarms, emitted, findings, tracewarden


def capture_in(samples, name):
    return next((samples / "ascend-pmu" / name).glob("PROF_*"))


def writable_copy(capture, folder):
    copy = shutil.copytree(capture, folder / capture.name, copy_function=shutil.copyfile)
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o755)
    return copy


def csv_rows(*args):
    return list(csv.DictReader(io.StringIO(tracewarden("run", "--csv", *args).stdout)))


def tasks(*args):
    """Without their origin, which differs between copies of a capture."""
    return [{k: v for k, v in t.items() if k != "origin"} for t in emitted("tasks", *args)]


def faults(*args):
    """The findings at warning or above, as kind, count and exactness."""
    return sorted((f["kind"], f["count"], f["exact"]) for f in alarms(findings(*args)))
