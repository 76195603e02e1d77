"""Times each optional feature through the command line and Python, and prints a Markdown table.

python tests/benchmarks/features.py [ROWS...]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import workloads
from compare import API, BUILD, JSON, LOCK, REPORTER, line, seconds

CRITERIA = [{"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "each"}]
CRITERIA += [{"metric": "auc", "above": 0.6}]
_IN_PYTHON = "import reporter; reporter.render(reporter.{}('spec.yaml'), '{}')"
# The command, and its like in Python, where they are not those that compute the numbers.
_OTHER_COMMANDS = {
    "The plan's projections": (
        [*REPORTER, "plan", "spec.yaml"],
        [*API[:2], _IN_PYTHON.format("preview", "plan.pdf")],
    ),
    "Word": ([*BUILD, "--format", "docx"], [*API[:2], _IN_PYTHON.format("analyse", "r.docx")]),
}
HORIZONS = [step / 8 for step in range(1, 41)]


def _variants(spec):
    outcome, criterion = spec["outcome"], {"metric": "oe_ratio", "groups": "band"}
    classes = {f"c{number}": str(number) for number in range(20)}
    return {
        "None": {},
        "The plan's projections": {"criteria": CRITERIA},
        "Word": {},
        "Clusters of five": {"design": {"cluster": "who"}},
        "Weights": {"design": {"weight": "size"}},
        "Cox censoring, five terms": {
            "outcome": outcome | {"censoring": {"cox": ["age", "region"]}}
        },
        "400 pooled sites": {"subgroups": [{"column": "site", "pool": True}]},
        "The search, five columns": {
            "search": {"columns": ["age", "sex", "region", "stage", "site"]}
        },
        "An update": {"update": "slope"},
        "200 criteria over 100 levels": {
            "subgroups": [{"column": "site", "cuts": list(range(4, 400, 4)), "name": "band"}],
            "criteria": [criterion | {"within": [0.5 + step / 1000, 1.25]} for step in range(200)],
        },
        "`min_cell` with a crossed subgroup": {
            "subgroups": [*spec["subgroups"], {"cross": ["region", "stage"]}],
            "privacy": {"min_cell": 11},
        },
        "25 imputations": {"design": {"imputation": "copy"}, "data": _data("case")},
        "48 periods": {"periods": {"column": "month"}, "data": _data("account")},
        "40 horizons, one model and event": {
            "outcome": outcome | {"horizon": HORIZONS},
            "models": {"m0": {"relapse": "by{horizon}"}},
            "reference": None,
        },
        "20 classes, one model": {
            "outcome": {"kind": "multiclass", "column": "class", "classes": classes},
            "models": {"m0": {name: name for name in classes}},
            "reference": None,
        },
    }


def _data(id_column):
    return {"file": "cohort.parquet", "id": id_column}


def write(folder, rows):
    workloads.write(folder, rows, file="cohort.parquet", seed=7)
    frame, rng = pd.read_parquet(folder / "cohort.parquet"), np.random.default_rng(7)
    more = {"who": rng.permutation(rows) // 5, "site": rng.integers(400, size=rows)}
    more |= {"size": rng.uniform(1, 5, rows), "age": rng.integers(20, 90, rows)}
    more |= {"copy": frame.id % 25 + 1, "case": frame.id // 25}
    more |= {"month": frame.id % 48, "account": frame.id // 48}
    more |= {f"by{horizon:g}": frame.m0_relapse * horizon / 5 for horizon in HORIZONS}
    chances = rng.dirichlet(np.ones(20), rows)
    more |= {f"c{number}": column for number, column in enumerate(chances.T)}
    more["class"] = (rng.random((rows, 1)) > chances.cumsum(axis=1)).sum(axis=1).clip(max=19)
    pd.concat([frame, pd.DataFrame(more)], axis=1).to_parquet(folder / "cohort.parquet")


def set_up(folder, spec, feature):
    """Write the spec with one feature, and clear away the last one's lock and report."""
    changed = spec | _variants(spec)[feature]
    settings = {key: value for key, value in changed.items() if value is not None}
    (folder / "spec.yaml").write_text(json.dumps(settings))
    for path in [*folder.glob("*.lock.json"), *folder.glob("report/*")]:
        path.unlink()


def timings(folder, rows):
    write(folder, rows)
    spec = json.loads((folder / "spec.yaml").read_text())
    for name in _variants(spec):
        set_up(folder, spec, name)
        seconds(LOCK, folder)
        typed, called = (seconds(each, folder) for each in _OTHER_COMMANDS.get(name, (JSON, API)))
        yield name, [f"{typed:.2f} / {called:.2f}"]


if __name__ == "__main__":
    sizes, table = [int(word) for word in sys.argv[1:]] or [6000, 60_000, 600_000], {}
    for size in sizes:
        with tempfile.TemporaryDirectory() as directory:
            for feature, cells in timings(Path(directory), size):
                table.setdefault(feature, []).extend(cells)
    line("Feature", *(f"{size:,} rows" for size in sizes))
    line("---", *["---:"] * len(sizes))
    for feature, cells in table.items():
        line(feature, *cells)
