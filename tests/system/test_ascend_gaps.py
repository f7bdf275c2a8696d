"""Generated msprof captures whose two files disagree in ways that are easy to miscount."""

import struct

import pytest
from support.ascend import faults, tasks
from support.cli import findings
from synth.ascend import Device, workload, write_capture, write_stream


def gaps(root):
    return sorted((f["details"]["source"], f["count"], f["exact"]) for f in findings(root))


@pytest.mark.parametrize("platform", [4, 5])
@pytest.mark.parametrize("count", [1, 2, 3, 100])
def test_a_log_that_lacks_its_beginning_is_counted_truly(tmp_path, platform, count):
    device = Device(workload(200), platform)
    del device.log[:count]
    assert gaps(write_capture(tmp_path, device)) == [("log", count, False)]


def test_a_gap_inside_the_logs_gap_blames_no_later_task(tmp_path):
    device = Device(workload(200), 4)
    del device.pmu[100:103], device.log[190:250]
    counters, log = gaps(write_capture(tmp_path, device))
    assert (counters[:2], log[:2]) == (("counters", 3), ("log", 60))
    assert all(task["status"] == "ok" for task in tasks(tmp_path) if task["task"] >= 125)


@pytest.mark.parametrize("at", [6, 96])
def test_damaged_ids_in_a_record_with_no_time_cost_one_task(tmp_path, at):
    device = Device(workload(200), 4)
    device.pmu[70] = device.pmu[70][:at] + struct.pack("<H", 999) + device.pmu[70][at + 2 :]
    write_capture(tmp_path, device)
    assert sum(task["status"] == "ok" for task in tasks(tmp_path)) == 199
    assert 0 < sum(count for _, count, _ in gaps(tmp_path)) <= 3


@pytest.mark.parametrize("file", ["pmu", "log"])
def test_a_file_that_is_written_twice_is_no_loss(tmp_path, file):
    device = Device(workload(300))
    expected = tasks(write_capture(tmp_path, device))
    records = getattr(device, file)
    setattr(device, file, records * 2)
    assert faults(write_capture(tmp_path, device)) == [("loss.duplicate", len(records), True)]
    assert tasks(tmp_path) == expected


def test_a_gap_is_a_lower_bound_only_among_block_records(tmp_path):
    kernels = workload(500)
    kernels[3].engine = "mixed"
    device = Device(kernels)
    del device.pmu[400:419], device.pmu[50:52]
    assert gaps(write_capture(tmp_path, device)) == [("counters", 2, False), ("counters", 19, True)]


def test_a_gap_is_found_in_the_vector_cores_own_file(tmp_path):
    kernels = workload(300)
    write_capture(tmp_path, Device(kernels, 4))
    cube = Device([k for k in kernels if k.engine == "cube"], 4)
    vector = Device([k for k in kernels if k.engine == "vector"], 4)
    write_stream(tmp_path / "device_0/data/aicore.data.0", b"".join(cube.pmu))
    write_stream(tmp_path / "device_0/data/aiVectorCore.data.0", b"".join(vector.pmu))
    assert findings(tmp_path) == []
    assert [t["metrics"]["total_cycles"] for t in tasks(tmp_path)] == [k.cycles for k in kernels]

    del vector.pmu[100:103]
    write_stream(tmp_path / "device_0/data/aiVectorCore.data.0", b"".join(vector.pmu))
    assert gaps(tmp_path) == [("vector_counters", 3, True)]
