"""What it costs a stage to work off a backlog, without its start and its joining of the group."""

import time
from dataclasses import dataclass

from support.process import wait_for

METRICS_PUBLISHED_WITHIN_SECONDS = 1.2


@dataclass
class Work:
    """Summed over a stage's processes."""

    cpu_seconds: float
    peak_mib: float
    messages: int
    records: int
    input_mib: float
    output_mib: float
    state_keys: int
    state_mib: float


class HeldStage:
    """The processes of one stage, which stand still but for `work_off`."""

    def __init__(self, pipeline, name, *options, processes=1):
        self.pipeline, self.name = pipeline, name
        options = ["--session-timeout", "5m", *options]
        self.processes = [pipeline.start(name, *options) for _ in range(processes)]
        wait_for(self._share_evenly, f"{name} to share its partitions out")
        self._counted = {}
        self._pause()

    def _share_evenly(self):
        owned = [process.await_ready().metric("partitions") for process in self.processes]
        return sum(owned) >= self.pipeline.partitions and max(owned) - min(owned) <= 1

    def _pause(self):
        for process in self.processes:
            process.pause()

    def _check_alive(self):
        for process in self.processes:
            assert process.running, process.log[-3000:]

    def _sum(self, metric):
        return sum(process.metric(metric) for process in self.processes)

    def _growth(self, counter):
        before, self._counted[counter] = self._counted.get(counter, 0), self._sum(counter)
        return int(self._counted[counter] - before)

    def work_off(self):
        before = sum(process.cpu_seconds() for process in self.processes)
        for process in self.processes:
            process.resume()
        self.pipeline.drain(timeout=1200, between_polls=self._check_alive, stages=[self.name])
        cpu_seconds = sum(process.cpu_seconds() for process in self.processes) - before
        time.sleep(METRICS_PUBLISHED_WITHIN_SECONDS)
        assert self._sum("aborts_total") == self._sum("evictions_total") == 0
        work = Work(
            cpu_seconds,
            peak_mib=sum(process.peak_mib() for process in self.processes),
            messages=self._growth("input_messages_total"),
            records=self._growth("records_total"),
            input_mib=self._growth("input_bytes_total") / 2**20,
            output_mib=self._growth("output_bytes_total") / 2**20,
            state_keys=int(self._sum("state_keys")),
            state_mib=self._sum("state_bytes") / 2**20,
        )
        self._pause()
        return work
