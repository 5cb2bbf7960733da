"""Runs the benchmarks behind docs/performance.md one after another. It needs a quiet machine."""

import subprocess
import sys
from pathlib import Path

for name in ("synthesis", "scale", "scoring", "crosscheck", "folds", "baseline_speed", "reports", "commands"):
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
