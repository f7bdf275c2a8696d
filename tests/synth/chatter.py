"""What a training job prints when nothing is wrong."""

import random
from collections.abc import Iterator

LINES = {
    "2026-03-03 09:{m:02}:{s:02},{n:03} INFO [trainer.py:{n}] epoch {r} step {i} "
    "loss={x:.5f} lr={y:.3e} grad_norm={x:.3f} tokens/s={big}": 40,
    "[rank{r}]: {{'loss': {x:.4f}, 'learning_rate': {y:.6e}, 'epoch': {x:.2f}}}": 15,
    "node-{r:02}:{big}:{big} [{r}] NCCL INFO Channel {s:02}/0 : {r}[{n:x}] -> {m}[{n:x}] "
    "via P2P/IPC/read": 10,
    "\r{s:3}%|████▍     | {i}/90000 [{m:02}:{s:02}<41:07, {x:.2f}it/s]" * 3: 5,
    "\x1b[32mINFO\x1b[0m checkpoint saved to /scratch/run-{r}/step-{i}/model-{big:08x}.pt": 5,
    "/opt/venv/lib/python3.11/site-packages/torch/utils/data/dataloader.py:{n}: UserWarning: "
    "the loader will create {s} worker processes in total, which may be too many": 5,
    "validation: mean error {x:.4f} at threshold {y:.2f}, memory allocated {big} bytes": 10,
    "Returned {n} samples from shard {i}; Device {r} is ready": 5,
    "": 5,
}


def chatter(rng: random.Random, count: int) -> Iterator[str]:
    """That many lines, with their line feeds."""
    for i, shape in enumerate(rng.choices(list(LINES), list(LINES.values()), k=count)):
        numbers = {
            name: rng.randrange(top) for name, top in zip("msnr", (60, 60, 999, 8), strict=True)
        }
        reals = {"x": rng.uniform(0, 9), "y": rng.random()}
        yield shape.format(i=i, big=rng.randrange(10**7), **numbers, **reals) + "\n"
