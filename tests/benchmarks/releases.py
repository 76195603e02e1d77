"""Times this checkout beside another release, turn about, and prints a Markdown table.

python tests/benchmarks/releases.py OTHER/bin/reporter [WORKLOAD...]
"""

import json
import sys
import tempfile
from pathlib import Path

import features
from compare import REPORTER, line, seconds

ROWS, ROUNDS = 60_000, 2
WORKLOADS = {
    "million": (1_000_000, "None"),
    "small": (2000, "None"),
    "sites": (ROWS, "400 pooled sites"),
    "periods": (ROWS, "48 periods"),
    "imputations": (ROWS, "25 imputations"),
    "horizons": (ROWS, "40 horizons, one model and event"),
    "criteria": (ROWS, "200 criteria over 100 levels"),
}


def best_seconds(commands, folder, rows, feature):
    features.write(folder, rows)
    spec = json.loads((folder / "spec.yaml").read_text())
    best = [float("inf")] * len(commands)
    for _ in range(ROUNDS):
        for place, command in enumerate(commands):
            features.set_up(folder, spec, feature)
            seconds([*command, "lock", "spec.yaml"], folder)
            taken = seconds([*command, "build", "spec.yaml", "--format", "json"], folder)
            best[place] = min(best[place], taken)
    return best


if __name__ == "__main__":
    line("Work", "Rows", "The other, s", "This, s", "Times faster")
    line("---", *["---:"] * 4)
    for name in sys.argv[2:] or WORKLOADS:
        size, changed = WORKLOADS[name]
        with tempfile.TemporaryDirectory() as directory:
            other, own = best_seconds([[sys.argv[1]], REPORTER], Path(directory), size, changed)
        line(changed, f"{size:,}", f"{other:.2f}", f"{own:.2f}", f"{other / own:.1f}")
