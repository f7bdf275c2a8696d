"""python -m fuzz FOLDER SECONDS [NAME...] runs the campaigns with the targets built in FOLDER."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.cli import BUILD

from fuzz.corpus import campaigns

folder, seconds, names = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]


def run(campaign):
    target, corpus = campaign
    stem = corpus.parent / corpus.name
    limits = [f"-max_total_time={seconds}", "-timeout=20", "-rss_limit_mb=2048", "-max_len=65536"]
    command = [folder / f"{target}_target", *limits, f"-artifact_prefix={stem}-", corpus]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    Path(f"{stem}.log").write_text(done.stderr)
    progress = re.findall(r"^#(\d+)\s.*cov: (\d+)", done.stderr, re.M)
    runs, edges = progress[-1] if progress else (0, 0)
    verdict = f"FAILED, see {stem}.log" if done.returncode else "passed"
    print(f"{target:9} {corpus.name:16} {runs:>9} runs {edges:>6} edges  {verdict}", flush=True)
    return done.returncode


every = campaigns(folder / "corpus", BUILD / "fuzz-seeds")
with ThreadPoolExecutor(os.cpu_count()) as pool:
    statuses = list(pool.map(run, (c for c in every if not names or c[1].name in names)))
sys.exit(any(statuses))
