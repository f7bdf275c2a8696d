"""Running the built programs."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TRACEWARDEN_BUILD", ROOT / "build"))
TRACEWARDEN = BUILD / "bin" / "tracewarden"
SAMPLES = Path(os.environ.get("TRACEWARDEN_SAMPLES", ROOT.parent / "shared" / "samples"))


def has_asan():
    return b"__asan_init" in TRACEWARDEN.read_bytes()


def environment(**extra):
    """The caller's environment, less whatever would configure the programs."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("TW_", "SLURM_"))}
    return kept | {"TW_CONFIG": ""} | extra


def tracewarden(*args, stdin=b"", env=None, timeout=300):
    """Runs a command to its end; stdout and stderr come back as text. A crash fails the test."""
    done = subprocess.run(
        [TRACEWARDEN, *map(str, args)],
        input=stdin,
        capture_output=True,
        env=environment(**(env or {})),
        timeout=timeout,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode >= 0 and "Sanitizer:" not in done.stderr, done.stderr
    return done


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def emitted(topic, *args, **options):
    """The events that `run` puts on a topic."""
    done = tracewarden("run", "--emit", topic, *args, **options)
    assert "--help" not in done.stderr, done.stderr
    return json_lines(done.stdout)


def findings(*args, **options):
    return emitted("findings", *args, **options)


def alarms(found):
    """The findings at warning or above."""
    return [finding for finding in found if finding["severity"] != "info"]


def comparable(records):
    """Records as sorted text, without the time of observation, which differs between runs."""
    timeless = ({k: v for k, v in record.items() if k != "observed_at"} for record in records)
    return sorted(json.dumps(record, sort_keys=True) for record in timeless)


def assert_cuts_change_nothing(topic, *args, chunk_sizes=(7, 1000)):
    """The main oracle: other chunk sizes, with a restart after each message, give the same."""
    expected = comparable(emitted(topic, *args))
    assert expected, f"nothing on {topic} to compare"
    for size in chunk_sizes:
        assert comparable(emitted(topic, "--rehearse", "--chunk-size", size, *args)) == expected
