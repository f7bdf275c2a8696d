"""Logs as people hand them over read as the clean ones do."""

import json
import re
import subprocess

import pytest
from support.cli import TRACEWARDEN, environment, findings
from support.codes import by_file, verdicts
from synth.codes import LOST_GPU, HipThread, atp, dmesg, nccl_timeout, rocprofv3


def originals():
    thread = HipThread()
    hip = thread.record(1, "no code for gfx90a") + thread.call("hipFree", "hipErrorInvalidImage")
    allocate = "HSA_STATUS_SUCCESS = hsa_memory_allocate ( region={1};size=64;ptr=[0xA] )"
    return {
        "hip": hip + thread.call("hipMalloc", "hipErrorOutOfMemory"),
        "abort": "HW Exception by GPU node-3 (Agent handle: 0x55aa) reason :GPU Hang\n",
        "job": nccl_timeout(1) + "RuntimeError: CUDA error: device-side assert triggered\n",
        "roctracer": "1:2 7:8 hsa_init() = 0 :1\n3:4 7:8 hsa_queue_destroy(0x1) = 4103 :2\n",
        "atp": atp("hsa", {7: [(1, allocate), (2, "40 = hsa_f (  )")]}),
        "kernel": dmesg(["NVRM: GPU at PCI:0000:4d:00: GPU-1", LOST_GPU]),
        "json": rocprofv3([("hipFree", 1)], indent=2) + "\n",
    }


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


def cri_in_parts(line):
    stamp, half = "2026-03-03T09:15:02.000000001Z stderr", len(line) // 2
    return f"{stamp} P {line[:half]}\n{stamp} F {line[half:]}"


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-colour": lambda text: re.sub("\033\\[\\d+m", "", text).encode(),
    "visible-colour": lambda text: text.replace("\033", "←").encode(),
    "indented": each_line(lambda line: "    " + line),
    "markdown": lambda text: f"It fails so:\n\n```text\n{text}```\n\nAny idea?\n".encode(),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
    "invalid-utf8": lambda text: text.encode().replace(b"n17", b"n\xff") + b"caf\xe9 \xff\n",
}
# These wrap lines, so they do not apply to a JSON document.
WRAPPED = {
    "coloured": each_line(lambda line: f"\033[1;31m{line}\033[0m"),
    "quoted": each_line(lambda line: "> " + line),
    "cri": each_line(cri_in_parts),
    "docker": each_line(
        lambda line: json.dumps({"log": line + "\n", "stream": "stderr"}, separators=",:")
    ),
}


def read(folder, texts, save):
    folder.mkdir()
    for name, text in texts.items():
        (folder / name).write_bytes(save(text))
    kept = ("kind", "severity", "count", "fingerprint", "details")
    return {
        name: [[finding[key] for key in kept] for finding in found]
        for name, found in by_file(findings(folder)).items()
    }


@pytest.mark.parametrize("way", SAVED | WRAPPED)
def test_the_way_it_was_saved_changes_nothing(tmp_path, way):
    texts = originals()
    if way in WRAPPED:
        del texts["json"]
    if way in ("cri", "docker"):  # a container's word is not the kernel's
        del texts["kernel"]
    clean = read(tmp_path / "clean", texts, str.encode)
    assert clean.keys() == texts.keys()
    assert read(tmp_path / way, texts, (SAVED | WRAPPED)[way]) == clean


def findings_and_growth(start, filler, end):
    """What `run` finds around 100 MB of filler, and its peak memory in MiB by then."""
    command = [TRACEWARDEN, "run", "--json", "-"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    small_quarantine = environment(ASAN_OPTIONS="quarantine_size_mb=1")
    with subprocess.Popen(command, env=small_quarantine, **pipes) as process:
        process.stdin.write(start.encode())
        for _ in range(100):
            process.stdin.write(filler * (10**6 // len(filler)))
        with open(f"/proc/{process.pid}/status") as status:
            peak_kib = int(re.search(r"VmHWM:\s*(\d+)", status.read())[1])
        output, _ = process.communicate(end.encode())
    return [json.loads(line) for line in output.splitlines()], peak_kib / 1024


def test_a_line_of_100_mb_costs_little_and_is_reported():
    failure = HipThread().returned("hipFree", "hipErrorInvalidValue")
    found, peak_mib = findings_and_growth(failure, b"x", "\n" + failure)
    assert sorted(verdicts(found)) == [
        ("analysis.incomplete", None, 1),
        ("api.app", "hipErrorInvalidValue", 2),
    ]
    assert peak_mib < 80


def test_a_json_document_of_100_mb_on_one_line_costs_little():
    start, end = rocprofv3([("hipFree", 1)]).split("quoted")
    found, peak_mib = findings_and_growth(start, b"x", end)
    assert verdicts(found) == [("api.app", "hipErrorInvalidValue", 1)]
    assert peak_mib < 80
