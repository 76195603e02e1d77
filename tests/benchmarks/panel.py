"""Times a simulated panel on this machine, and then on Dask workers of one core each.

python tests/benchmarks/panel.py [PERIODS [ROWS]]
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import workloads
from compare import JSON, LOCK, MILLION, line, measure, seconds, shown
from distributed import LocalCluster


def write(folder, periods, rows):
    workloads.write(folder, 100, "binary", file="cohort.parquet")
    spec = json.loads((folder / "spec.yaml").read_text())
    spec |= {"data": {"file": "month-*.parquet", "id": "id"}, "periods": {"column": "month"}}
    (folder / "spec.yaml").write_text(json.dumps(spec))
    for month in range(periods):
        frame = workloads.cohort(rows, "binary", 2, workloads.FACTORS, 0, seed=month)
        frame.assign(month=month).to_parquet(folder / f"month-{month}.parquet")


if __name__ == "__main__":
    periods, rows = [*map(int, sys.argv[1:]), *[60, MILLION][len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as directory:
        folder = Path(directory)
        write(folder, periods, rows)
        line(f"{periods} periods of {rows:,} rows", "Cost")
        line("---", "---:")
        line("`lock`", f"{seconds(LOCK, folder):.1f} s")
        line("`build --format json`", shown(*measure(JSON, folder, 1)))
        expected = (folder / "report/results.json").read_bytes()
        for count in range(1, min(os.cpu_count(), 4) + 1):
            where = {"host": "127.0.0.1", "dashboard_address": None}
            with LocalCluster(n_workers=count, threads_per_worker=1, **where) as cluster:
                timing = seconds([*JSON, "--scheduler", cluster.scheduler_address], folder)
            assert (folder / "report/results.json").read_bytes() == expected
            line(f"The same with `--scheduler`; workers: {count}", f"{timing:.1f} s")
