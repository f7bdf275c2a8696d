"""python -m chaos: the long form."""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from chaos import run_suite

parser = argparse.ArgumentParser(prog="python -m chaos")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--faults", type=int, default=200)
parser.add_argument("--brokers", type=int, default=3)
parser.add_argument("--programs", type=Path, help="the folder of the stages to disturb")
parser.add_argument("--expect-differences", action="store_true")
args = parser.parse_args()

folder = Path(tempfile.mkdtemp(prefix="tracewarden-chaos-"))
say = partial(print, flush=True)
say(f"Seed {args.seed}; logs are in {folder}, which is kept if the suite fails.")
found = run_suite(folder, args.seed, args.faults, args.brokers, args.programs, say)
say("\n".join(found) or "No difference from an undisturbed run.")
findings_differ = any(line.startswith("findings: ") for line in found)
if not (findings_differ if args.expect_differences else found == []):
    sys.exit(1)
shutil.rmtree(folder)
