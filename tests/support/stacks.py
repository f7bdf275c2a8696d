"""Real programs, sample files written by an independent library, and profiles as counts."""

import random
import re
import subprocess
from collections import Counter

import fastavro

from support.cli import emitted
from support.kafka import schema

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"

# Prints a backtrace, and the facts of a kernel's fault line, from its signal handler.
CRASHER = r"""
#define _GNU_SOURCE
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
static void handler(int number, siginfo_t *info, void *context) {
    void *frames[32];
    backtrace_symbols_fd(frames, backtrace(frames, 32), 2);
    unsigned char *pc = (void *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    printf("%lx\n", (long)pc);
    for (int i = -42; i < 22; i++) printf(i ? "%02x " : "<%02x> ", pc[i]);
    puts("");
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) putchar(c);
    exit(1);
}
static inline __attribute__((always_inline)) int peek(volatile int *p) {
    return *p; /* FAULT */
}
__attribute__((noinline)) int parse(int *p) { return peek(p) + 1; }
int *volatile nothing;
int main(void) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, 0);
    return parse(nothing) + 1;
}
"""
FAULT_LINE = CRASHER[: CRASHER.index("FAULT")].count("\n") + 1


def output_of(*command, **options):
    return subprocess.check_output([str(part) for part in command], text=True, **options)


def build(path, source, *command, suffix=".c"):
    path.parent.mkdir(exist_ok=True)
    source_path = path.with_name(path.name + suffix)
    source_path.write_text(source)
    output_of(*command, "-g", source_path, "-o", path)
    return path


def random_addresses(binary, count):
    """Lines of addresses inside .text."""
    text = re.search(r"\.text\s+\w+\s+(\w+) \w+ (\w+)", output_of("readelf", "-SW", binary))
    start, size, rng = int(text[1], 16), int(text[2], 16), random.Random(1)
    return "".join(f"{start + rng.randrange(size):#x}\n" for _ in range(count))


def write_samples(path, frames):
    """One sample for each (pc, code bytes)."""
    events = [
        {"kind": "sample", "pid": 7, "frames": [{"pc": pc, "code": code}]} for pc, code in frames
    ]
    batches = [
        {"header": {"origin": {}}, "events": events[n : n + 4]} for n in range(0, len(events), 4)
    ]
    with open(path, "wb") as file:
        fastavro.writer(file, schema("stacks"), batches)
    return path


def leaves(*args, fields=("function", "method")):
    """Samples, counted by those fields of the frame that ran."""
    counts = Counter()
    for stack in emitted("profiles", *args):
        frame = next(frame for frame in stack["frames"] if not frame["inlined"])
        counts[tuple(frame[field] for field in fields)] += stack["samples"]
    return counts
