"""Samples of each process during a soak, and the verdict on them."""

import os
from pathlib import Path
from statistics import median

import fastavro
from support.kafka import INPUTS

# What a process may gain from the middle third of the soak to the last. The first is its warm-up.
GROWTH, SLACK_MIB, SLACK_FILES = 1.1, 0.5, 4
MUST_STAY_ZERO = ["aborts_total", "evictions_total"]


def thirds(samples, summary):
    size = len(samples) // 3
    return [summary(samples[start : start + size]) for start in (0, size, len(samples) - size)]


class Watch:
    def __init__(self, pipeline, processes, positions):
        self.pipeline, self.processes, self.positions = pipeline, processes, positions
        self.mib = {name: [] for name in processes}
        self.files = {name: [] for name in processes}
        self.ends = {stage: {} for stage in INPUTS}
        self.written_bytes = 0
        self.shipped_bytes = {}  # of each job log, also those that are gone
        self.times_behind = dict.fromkeys(processes, 0)

    def bytes_shipped_of(self, logs):
        """From the position file, since the shipper's counter has the other inputs in it."""
        folders = {log.path.parent for log in logs}
        with self.positions.open("rb") as file:
            for position in fastavro.reader(file):
                if Path(os.fsdecode(position["path"])).parent in folders:
                    self.shipped_bytes[position["key"]] = position["place"]["offset"]
        return sum(self.shipped_bytes.values())

    def sample(self, traffic):
        """A process is behind if it has not done all that was there at the last sample."""
        shipped_bytes = self.bytes_shipped_of(traffic.logs)
        assert shipped_bytes <= traffic.written_bytes
        self.times_behind["ship"] += shipped_bytes < self.written_bytes
        self.written_bytes = traffic.written_bytes
        for name, process in self.processes.items():
            assert process.running, process.log[-3000:]
            self.mib[name].append(process.own_mib())
            self.files[name].append(len(os.listdir(f"/proc/{process.child.pid}/fd")))
        for stage, ends in self.ends.items():
            lags = self.pipeline.lag(stage)
            self.times_behind[stage] += any(
                end - lag < ends.get(where, 0) for where, (end, lag) in lags.items()
            )
            ends.update({where: end for where, (end, _) in lags.items()})

    def least_mib(self, name):
        """In each third. A burst passes when the heap is trimmed, but a leak lifts the floor."""
        return thirds(self.mib[name], min)

    def faults_of(self, name):
        _, middle, last = self.least_mib(name)
        if last > middle * GROWTH + SLACK_MIB:
            yield f"{name} grew from {middle:.1f} to {last:.1f} MiB"
        _, middle, last = thirds(self.files[name], median)
        if last > middle * GROWTH + SLACK_FILES:
            yield f"{name} went from {middle:.0f} to {last:.0f} open files"
        if self.times_behind[name]:
            yield f"{name} was behind at {self.times_behind[name]} samples"
        for counter in MUST_STAY_ZERO:
            if count := self.processes[name].metric(counter):
                yield f"{name}: {counter} is {count:.0f}"

    def report(self):
        """Prints the figures, and gives what is wrong with them."""
        print(
            f"{'':9} {'least MiB, by third':20} {'peak':>5} {'state':>6} {'CPU s':>6} MiB handled"
        )
        for name, process in self.processes.items():
            sizes = " ".join(f"{mib:6.1f}" for mib in self.least_mib(name))
            state = process.metric("state_bytes") / 2**20
            handled = process.metric("input_bytes_total") + process.metric("shipped_bytes_total")
            costs = f"{process.peak_mib():5.0f} {state:6.1f} {process.cpu_seconds():6.1f}"
            print(f"{name:9} {sizes} {costs} {handled / 2**20:11,.1f}")
        return [fault for name in self.processes for fault in self.faults_of(name)]
