"""The output of bandwidth tests, for one node or a fleet."""

import json
import random
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta

from synth import Fleet

BUSES = (0x18, 0x2A, 0x3A, 0x5D, 0x9A, 0xAB, 0xBA, 0xDB)
# The healthy rate from the host, in GB/s.
CLASSES = {"NVIDIA H100 80GB HBM3": 55.4, "NVIDIA A100-SXM4-80GB": 26.1, "Tesla V100-SXM2": 12.4}
H2D, D2H = "host_to_device_memcpy_ce", "device_to_host_memcpy_ce"

Matrix = Sequence[Sequence[float | None]]


def address(gpu: int) -> str:
    return f"0000:{BUSES[gpu]:02x}:00.0"


def nvbandwidth(node: str, model: str, tests: dict[str, Matrix]) -> str:
    gpus = range(len(next(iter(tests.values()))[0]))
    lines = ["nvbandwidth Version: v0.8", "Driver Version: 570.124.06", "", node]
    lines += [f"Device {gpu}: {model} (00000000:{BUSES[gpu]:02x}:00)" for gpu in gpus]
    for name, matrix in tests.items():
        lines += ["", f"Running {name}.", "memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)"]
        lines.append("  " + "".join(f"{gpu:10}" for gpu in gpus))
        for number, row in enumerate(matrix):
            cells = ("N/A" if rate is None else f"{rate:.2f}" for rate in row)
            lines.append(f"{number:2}" + "".join(f"{cell:>10}" for cell in cells))
        lines += ["", f"SUM {name} {sum(rate or 0 for row in matrix for rate in row):.2f}"]
    return "\n".join(lines) + "\n\n"


def host_run(
    node: str, model: str, rng: random.Random, shares: dict[int, float], noise=0.02
) -> str:
    """Eight GPUs both ways. `shares` says how much of the healthy rate some of them reach."""

    def row() -> list[float]:
        return [CLASSES[model] * shares.get(gpu, 1) * rng.gauss(1, noise) for gpu in range(8)]

    return nvbandwidth(node, model, {H2D: [row()], D2H: [row()]})


def rvs_pebb(rates: Iterable[Sequence[float]], action="h2d") -> str:
    """For each GPU its rate from each CPU: a running average of 1 GB/s less, then the final."""
    pairs = [(g, cpu, rate) for g, row in enumerate(rates) for cpu, rate in enumerate(row)]
    lines = []
    for level, less, ending in (("INFO  ", 1, ""), ("RESULT", 0, " duration: 0.223392 secs")):
        lines += [
            f"[{level}] [  5230.{i:<6}] [{action}] pcie-bandwidth [{i:2}/{len(pairs)}] "
            f"[CPU:: {cpu}] [GPU:: {gpu + 2} - {gpu + 1001:5} - {address(gpu)}] "
            f"h2d::true d2h::false {rate - less:.3f} GBps{ending}\n"
            for i, (gpu, cpu, rate) in enumerate(pairs, 1)
        ]
    return "".join(lines)


def probe(node: str, model: str, hour: int, rates: Iterable[float], narrow=()) -> str:
    """What `probe --json` prints, at that hour. The GPUs in `narrow` have eight lanes."""
    time = (datetime(2026, 3, 3, tzinfo=UTC) + timedelta(hours=hour)).isoformat()
    events: list[dict] = [{"event": "start", "node": node}]
    for gpu, rate in enumerate(rates):
        pcie = {"speed_gts": 32, "width": 8 if gpu in narrow else 16}
        events.append(
            {"event": "final", "action": "h2d-64MiB", "cpu": 0, "gpu": gpu, "device": address(gpu)}
            | {"model": model, "direction": "h2d", "size_bytes": 2**26}
            | {"bytes_per_second": round(rate * 1e9)}
            | {"pcie": pcie | {"max_speed_gts": 32, "max_width": 16}}
        )
    events.append({"event": "end"})
    return "".join(json.dumps({"tracewarden_probe": 1, "time": time} | e) + "\n" for e in events)


def large_fleet(rng: random.Random, nodes: int) -> tuple[dict[str, str], set[tuple[str, str]]]:
    """A run of each node, and the 20 slow links. Eight are one whole node, which only the other
    nodes can show to be slow."""
    whole, *others = rng.sample(range(nodes), 13)
    slow = {whole: dict.fromkeys(range(8), 0.5)}
    slow |= {n: {rng.randrange(8): (0.5, 0.25, 0.8)[i % 3]} for i, n in enumerate(others)}
    runs = {
        f"n{n}": host_run(f"n{n}", list(CLASSES)[n % 3], rng, slow.get(n, {})) for n in range(nodes)
    }
    return runs, {(f"n{n}", address(gpu)) for n, shares in slow.items() for gpu in shares}


def _probe_rounds(fleet: Fleet, rng: random.Random, name: str, hours: range, slow_from: int):
    model, healthy = next(iter(CLASSES.items()))
    for node in fleet.nodes:
        runs = []
        for hour in hours:
            narrow = {5} if node == "node-15" and hour >= slow_from else set()
            rates = (healthy * rng.gauss(1, 0.005) / (1 + (gpu in narrow)) for gpu in range(8))
            runs.append(probe(node, model, hour, rates, narrow))
        fleet.path(node, name).write_text("".join(runs))


def add_to_demo(fleet: Fleet) -> None:
    _probe_rounds(fleet, random.Random(7), "probe.jsonl", range(5), slow_from=2)
    fleet.planted.append(f"node-15: GPU 5 ({address(5)}) has lost half its PCIe lanes.")


def add_to_chaos(fleet: Fleet, rng: random.Random, round: int) -> None:
    _probe_rounds(fleet, rng, f"probe-{round}.jsonl", range(2 * round, 2 * round + 2), slow_from=0)
    for node in fleet.nodes[:4]:
        text = host_run(node, "NVIDIA A100-SXM4-80GB", rng, {}, noise=0.005)
        text += rvs_pebb([rng.gauss(57, 0.2), rng.gauss(54, 0.2)] for _ in range(8))
        fleet.path(node, f"bandwidth-{round}.log").write_text(text)
