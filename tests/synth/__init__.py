"""Generators of synthetic input, with planted faults. They use only the standard library.

A module takes part in the demo and in the fault suite by defining these:

    add_to_demo(fleet: Fleet) -> None
    add_to_chaos(fleet: Fleet, rng: random.Random, round: int) -> None
"""

import importlib
import pkgutil
from dataclasses import dataclass, field
from pathlib import Path

# How `run` and `ship` get node and job from a fleet's paths.
PATH_LABELS = ["--path-labels", "{node}/job-{job}", "--path-labels", "{node}"]


@dataclass
class Fleet:
    """A folder that holds what a cluster's nodes wrote."""

    root: Path
    nodes: list[str] = field(default_factory=lambda: [f"node-{n:02}" for n in range(1, 17)])
    planted: list[str] = field(default_factory=list)  # one sentence for each fault

    def path(self, node: str, name: str, job: str | None = None) -> Path:
        """Where a file of a node, or of a job on that node, goes."""
        folder = self.root / node / f"job-{job}" if job else self.root / node
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name


def hooks(name: str) -> list:
    """The function of that name from each generator that has one."""
    found = (info.name for info in pkgutil.iter_modules(__path__) if info.name != "__main__")
    modules = (importlib.import_module(f"{__name__}.{module}") for module in found)
    return [getattr(module, name) for module in modules if hasattr(module, name)]


def write_demo(root: Path) -> Fleet:
    fleet = Fleet(root)
    for add in hooks("add_to_demo"):
        add(fleet)
    return fleet
