"""Every text format, as people hand it over, reads as the clean text does."""

import json
import random
import re
import subprocess

import pytest
from support.bandwidth_tests import OUTPUTS
from support.cli import TRACEWARDEN, emitted, environment
from support.codes import by_file, verdicts
from synth import mssanitizer, nvbit, stacks
from synth.codes import LOST_GPU, HipThread, atp, dmesg, nccl_timeout, rocprofv3


def stack_texts():
    app, bias = stacks.Binary.make("app"), 0x550000000000
    return {
        "perf": stacks.bare_samples(app, bias, 7, random.Random(1), 5),
        "perf-flat": "app 7 1.000002: 5 cycles:u:  550000001280 parse (/bin/app)\n" * 3,
        "segfault": stacks.kernel_fault(app, app.address(4, 0x6C), bias, 7),
        "glibc": "./app(+0x1245) [0x550000001245]\n./app(main+0x45)[0x550000001045]\n",
        "asan": "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x10\n"
        "    #0 0x550000001280 in parse app.c:49:3\n    #1 0x550000001044 (/bin/app+0x1044)\n",
        "maps": "550000001000-550000003000 r-xp 00001000 08:01 77    /bin/app\n",
        "pc-samples": '"Sample_Timestamp","Exec_Mask","Dispatch_Id","Instruction_Comment"\n'
        '5,255,1,"sum.h:4 -> sum.cpp:9"\n6,255,1,"sum.cpp:12"\n',
    }


def originals():
    thread = HipThread()
    hip = thread.record(1, "no code for gfx90a") + thread.call("hipFree", "hipErrorInvalidImage")
    allocate = "HSA_STATUS_SUCCESS = hsa_memory_allocate ( region={1};size=64;ptr=[0xA] )"
    texts = {
        "hip": hip + thread.call("hipMalloc", "hipErrorOutOfMemory"),
        "abort": "HW Exception by GPU node-3 (Agent handle: 0x55aa) reason :GPU Hang\n",
        "job": nccl_timeout(1) + "RuntimeError: CUDA error: device-side assert triggered\n",
        "roctracer": "1:2 7:8 hsa_init() = 0 :1\n3:4 7:8 hsa_queue_destroy(0x1) = 4103 :2\n",
        "atp": atp("hsa", {7: [(1, allocate), (2, "40 = hsa_f (  )")]}),
        "kernel": dmesg(["NVRM: GPU at PCI:0000:4d:00: GPU-1", LOST_GPU]),
        "json": rocprofv3([("hipFree", 1)], indent=2) + "\n",
        "ascend": "The error from device(0), serial number is 5, there is an aicore error\n",
        "mssanitizer": mssanitizer.REPORTS,
        "nvbit": nvbit.launch(0, "sum") + nvbit.warp(0, "0,0,0", "LDG.E.64", 0x7F0004),
    }
    texts |= {tool: text.removesuffix("\n") + "\n" for tool, (text, _) in OUTPUTS.items()}
    return texts | stack_texts()


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


def cri_in_parts(line):
    stamp, half = "2026-03-03T09:15:02.000000001Z stderr", len(line) // 2
    return f"{stamp} P {line[:half]}\n{stamp} F {line[half:]}"


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-colour": lambda text: re.sub("\033\\[\\d+m", "", text).encode(),
    "visible-colour": lambda text: text.replace("\033", "←").encode(),
    "indented": each_line(lambda line: "    " + line),
    "tabs": each_line(lambda line: "\t" + line),
    "markdown": lambda text: f"It fails so:\n\n```text\n{text}```\n\nAny idea?\n".encode(),
    "no-final-newline": lambda text: text.rstrip("\n").encode(),
    "invalid-utf8": lambda text: text.encode().replace(b"n17", b"n\xff") + b"caf\xe9 \xff\n",
}
# These wrap lines. rocprofv3 writes its JSON to a file of its own, which they do not reach.
WRAPPED = {
    "coloured": each_line(lambda line: f"\033[1;31m{line}\033[0m"),
    "quoted": each_line(lambda line: "> " + line),
    "ts": each_line(lambda line: "Mar 03 09:15:02 " + line),
    "cri": each_line(cri_in_parts),
    "docker": each_line(
        lambda line: json.dumps({"log": line + "\n", "stream": "stderr"}, separators=",:")
    ),
}


# What each topic says of an input, less its times and its place in the file.
KEPT = {
    "findings": ("kind", "severity", "count", "fingerprint", "details"),
    "stacks": ("kind", "tid", "command", "counter", "weight", "frames", "mapping"),
    "links": ("event", "test", "direction", "gpu", "device", "hardware_class", "bytes_per_second"),
}


def read(folder, save):
    for name, text in originals().items():
        (folder / name).write_bytes(save(text))
    results = {}
    for topic, keys in KEPT.items():
        for name, records in by_file(emitted(topic, folder)).items():
            results.setdefault(name, []).extend([r.get(key) for key in keys] for r in records)
    return results


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    results = read(tmp_path_factory.mktemp("clean"), str.encode)
    assert results.keys() == originals().keys()
    return results


@pytest.mark.parametrize("way", SAVED | WRAPPED)
def test_the_way_it_was_saved_changes_nothing(tmp_path, clean, way):
    exempt = {"json"} if way in WRAPPED else set()
    if way in ("cri", "docker", "ts"):  # these lines are a program's, not the kernel's
        exempt |= {"kernel", "segfault"}
    results = read(tmp_path, (SAVED | WRAPPED)[way])
    for name in clean.keys() - exempt:
        assert results.get(name) == clean[name], name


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
    assert [f["origin"]["line"] for f in found if f["kind"] == "analysis.incomplete"] == [2]
    assert peak_mib < 80


def test_a_json_document_of_100_mb_on_one_line_costs_little():
    start, end = rocprofv3([("hipFree", 1)]).split("quoted")
    found, peak_mib = findings_and_growth(start, b"x", end)
    assert verdicts(found) == [("api.app", "hipErrorInvalidValue", 1)]
    assert peak_mib < 80
