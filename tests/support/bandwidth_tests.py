"""A short output of each bandwidth test."""

import json

from synth.links import H2D, nvbandwidth, probe, rvs_pebb

NVBANDWIDTH_JSON = {
    "nvbandwidth": {
        "GPU Device list": [f"{n}: H100 (00000000:0{n}:00): (far)" for n in range(2)],
        "testcases": [
            {"bandwidth_matrix": [["55.5", "54"]], "name": H2D, "status": "Passed"},
            {"bandwidth_matrix": [["600.1", "601.2"]], "name": "host_device_latency_sm"},
            {
                "bandwidth_matrix": [
                    *(["N/A", "1.5"], ["2.5", "N/A"]),
                    *(["N/A", "3.5"], ["4.5", "N/A"]),
                    *(["N/A", "5"], ["7", "N/A"]),
                ],
                "name": "device_to_device_bidirectional_memcpy_write_ce",
            },
        ],
    }
}
RVS_RECORD = {"srccpu": "0", "dstgpu": "9", "throughput": "57.600 GBps", "pass": "true"}
RVS_FLAT = {"loglevel": 1, "action": "a", "module": "pebb", "src": "1", "dst": "9"}
ROCM = """\
  RocmBandwidthTest Version: 2.6.0
  Device: 0,  EPYC
  Device: 1,  MI210,  GPU-1f,  c3:0.0
  Unidirectional copy peak bandwidth GB/s

  D/D       0           1

  0         N/A         26.100

  1         27.200      900.500
"""
CUDA = """\
[CUDA Bandwidth Test] - Starting...
 Device 2: Tesla T4
 Host to Device Bandwidth, 1 Device(s)
 PAGEABLE Memory Transfers
   Transfer Size (Bytes)\tBandwidth(MB/s)
   33554432\t\t\t1000.0
Result = PASS
"""
ASCEND = """\
Device to Host Test
Device 3: Ascend 910B.
  ID   Size(Bytes)   Execute Times   Bandwidth(GB/s)   Elapsed Time(us)
  3    33554432      100             26.200000         1280.70
"""
ASCEND_RESULT = {"bandwidth": "26.2 GB/s", "execute_times": 5, "size": "33554432 Bytes"}
ASCEND_JSON = {
    "bandwidths": [{"device_id": 3, "results": [ASCEND_RESULT], "type": "Device to Host Test"}]
}
# Each with its rates in GB/s.
OUTPUTS = {
    "nvbandwidth": (nvbandwidth("far", "H100", {H2D: [[55.5, 54.25]]}), [55.5, 54.25]),
    "nvbandwidth-json": (
        json.dumps(NVBANDWIDTH_JSON, indent=2),
        [55.5, 54, 1.5, 2.5, 3.5, 4.5, 5, 7],
    ),
    "nvbandwidth-json-line": (json.dumps(NVBANDWIDTH_JSON), [55.5, 54, 1.5, 2.5, 3.5, 4.5, 5, 7]),
    "rvs": (rvs_pebb([[57.5]]), [56.5, 57.5]),
    "rvs-json": (json.dumps({"version": "1.0", "pebb": {"a": [RVS_RECORD]}}, indent=1), [57.6]),
    "rvs-json-line": (json.dumps({"pebb": {"a": [RVS_RECORD], "b": [RVS_RECORD]}}), [57.6] * 2),
    "rvs-flat": (
        json.dumps([RVS_FLAT | {"bandwidth (GBps)": "12.5"}], indent=1, separators=(",", " : ")),
        [12.5],
    ),
    "rocm-bandwidth-test": (ROCM, [26.1, 27.2, 900.5]),
    "bandwidthTest": (CUDA, [1.048576]),
    "ascend-dmi": (ASCEND, [26.2]),
    "ascend-dmi-json": (json.dumps(ASCEND_JSON, indent=4), [26.2]),
    "probe": (probe("far", "H100", 0, [55.5]), [55.5]),
}
