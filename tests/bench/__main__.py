"""python -m bench [NAME...] runs the benchmarks, and fails if a target is missed."""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

import bench


def show(target):
    bounds = [(">=", target.at_least), ("<=", target.at_most)]
    wanted = " ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
    verdict = "" if not wanted else "met" if target.met else "MISSED"
    measured = f"{target.measured:.2f} {target.unit}"
    print(f"{target.work:58} {measured:26} {wanted:8} {verdict:6} {target.note}", flush=True)


def main(names):
    every = [m.name for m in pkgutil.iter_modules(bench.__path__) if m.name != "__main__"]
    missed = 0
    for name in names or every:
        module = importlib.import_module(f"bench.{name}")
        with tempfile.TemporaryDirectory(prefix="tracewarden-bench-") as scratch:
            for target in module.run(Path(scratch)):
                show(target)
                missed += not target.met
    return 1 if missed else 0


sys.exit(main(sys.argv[1:]))
