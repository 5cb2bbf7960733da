"""What the benchmarks of synthesis share: real data, measured commands and Markdown tables."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil


def setting(variable):
    if not os.environ.get(variable):
        sys.exit(f"set {variable}; see docs/performance.md")
    return Path(os.environ[variable]).absolute()


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def run(*arguments):
    """The wall time of `synth ARGUMENTS`, and the most megabytes that it and its workers held together."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", "synth", *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while True:
            try:
                status = process.wait(0.05)
                break
            except psutil.TimeoutExpired:
                peak = max(peak, _resident(process))
    if status:
        sys.exit(f"synth {arguments[0]} failed")
    return time.perf_counter() - start, peak / 1e6


def _resident(process):
    try:
        return sum(member.memory_info().rss for member in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def heading(*columns):
    print()
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
