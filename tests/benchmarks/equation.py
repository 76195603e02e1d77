"""Time what a 30-term equation adds to a million rows: `python -m tests.benchmarks.equation`."""

import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import Table, csv

from reporter.data.reading import read_cohort
from reporter.spec.model import Spec
from tests.helpers import settings

ROWS, TERMS = 1_000_000, 30
FORMS = (
    "0.02 * {x}",
    "0.01 * log({x} + 1)",
    "0.01 * {x} ^ 2",
    "0.1 * ({x} > 1.5)",
    "bands({x}, [1, 2, 3], [0, 0.1, 0.2, 0.3])",
    "0.03 * sqrt(min({x}, 3))",
    "0.1 * (g == 'b')",
    "where({x} < 2, 0, 0.01 * {x})",
    "lookup(g, ['a', 'b', 'c'], [0, 0.1, 0.2])",
    "0.001 * {x} ^ 1.5",
)


def seconds(path, **more):
    spec, times = Spec.model_validate(settings("binary", data={"id": "id"}, **more)), []
    for _ in range(3):
        start = time.process_time()
        read_cohort(spec, path)
        times.append(time.process_time() - start)
    return min(times)


def main(folder):
    rng, names = np.random.default_rng(1), [f"x{n}" for n in range(TERMS)]
    frame = pd.DataFrame({name: rng.uniform(0, 4, ROWS).round(2) for name in names})
    frame = frame.assign(id=range(ROWS), g=rng.choice(list("abc"), ROWS))
    frame = frame.assign(y=rng.integers(0, 2, ROWS), stored=rng.random(ROWS).round(4))
    frame.to_parquet(folder / "cohort.parquet")
    csv.write_csv(Table.from_pandas(frame), folder / "cohort.csv")
    for path in sorted(folder.iterdir()):
        plain = seconds(path, models={"p": "stored"})
        for count in (8, TERMS):
            pairs = zip(range(TERMS), cycle(FORMS), cycle(names[:count]))
            derive = {"index": " + ".join(form.format(x=x) for _, form, x in pairs)}
            derive["p"] = "1 - 0.95 ^ exp(index)"
            inputs = len(Spec.model_validate(settings("binary", derive=derive)).equations.inputs)
            added = seconds(path, derive=derive) - plain
            print(f"{path.name}, {inputs} inputs: {added:.2f} s of CPU, on top of {plain:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
