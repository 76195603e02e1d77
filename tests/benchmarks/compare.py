"""Times whole processes and prints Markdown tables. The peer needs Rscript with riskRegression.

python tests/benchmarks/compare.py [peers] [others] [scale]
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from threading import Event, Thread

import psutil

HERE = Path(__file__).absolute().parent
MILLION = 1_000_000
REPORTER = [sys.executable, "-m", "reporter"]
LOCK, BUILD = [*REPORTER, "lock", "spec.yaml"], [*REPORTER, "build", "spec.yaml"]
JSON = [*BUILD, "--format", "json"]
API = [sys.executable, "-c", "import reporter; reporter.analyse('spec.yaml')"]
FROM_FRAME = (
    "import reporter, pandas; reporter.analyse('spec.yaml', pandas.read_parquet('c.parquet'))"
)


def _watch(finished, in_use):
    while not finished.wait(0.02):
        in_use.append(psutil.virtual_memory().used)


def measure(command, folder, repeats=3):
    """The fastest run's seconds, and the largest peak memory in GB.

    The memory is that of the largest process or, if more, the rise in the whole machine's, which
    counts every worker and counts shared pages once.
    """
    seconds, memory = [], []
    for _ in range(repeats):
        finished, in_use = Event(), [psutil.virtual_memory().used]
        Thread(target=_watch, args=(finished, in_use), daemon=True).start()
        start = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        finished.set()
        if status and "bad.yaml" not in command:
            raise SystemExit(f"{command} failed in {folder}")
        largest = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        memory.append(max(largest, max(in_use) - in_use[0]) / 1e9)
    return min(seconds), max(memory)


def _write(folder, rows, options):
    import workloads

    workloads.write(folder, rows, **options)


def locked(scratch, rows, **options):
    folder = scratch / "workload"
    shutil.rmtree(folder, ignore_errors=True)
    # In a process of its own: a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(_write, folder, rows, options).result()
    measure(LOCK, folder, 1)
    return folder


def line(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def shown(seconds, memory):
    return f"{seconds:.2f} s, {memory:.2f} GB"


def peers(scratch):
    line("Kind", "Rows", "Peer", "Its cost", "Output", "reporter", "Times faster")
    line("---", "---:", "---", "---:", "---", "---:", "---:")
    in_python = [sys.executable, HERE / "python_peer.py"]
    commands = {
        "competing_risks": {"riskRegression": ["Rscript", HERE / "riskregression.R"]},
        "binary": {
            "rapidstats": [sys.executable, HERE / "rapidstats_peer.py"],
            "scikit-learn": [*in_python, "binary"],
        },
        "numeric": {"scikit-learn": [*in_python, "numeric"]},
    }
    for kind, rows in product(commands, (2000, MILLION)):
        folder = locked(scratch, rows, kind=kind)
        outputs = {"JSON": JSON} | ({"PDF and HTML": BUILD} if kind == "competing_risks" else {})
        ours = {output: measure(build, folder) for output, build in outputs.items()}
        for name, command in commands[kind].items():
            start = kind.replace("_", " ").capitalize(), f"{rows:,}", name
            if not shutil.which(command[0]):
                line(*start, f"skipped: no {command[0]}", "", "", "")
                continue
            peer = measure(command, folder, 3 if rows < MILLION or name == "rapidstats" else 1)
            for output, own in ours.items():
                line(*start, shown(*peer), output, shown(*own), f"{peer[0] / own[0]:.1f}")


def others(scratch):
    line("Task", "2,000 rows", "1,000,000 rows")
    line("---", "---:", "---:")
    standard = {
        "`--help`": [*REPORTER, "--help"],
        "A spec error": [*REPORTER, "build", "bad.yaml"],
        "`lock`": ["sh", "-c", 'rm spec.lock.json && exec "$@"', "sh", *LOCK],
        "`plan`": [*REPORTER, "plan", "spec.yaml"],
        "`analyse` in Python": API,
        "`build --format xlsx`": [*BUILD, "--format", "xlsx"],
        "`verify --data`": [*REPORTER, "verify", "report", "--data", "cohort.csv"],
    }
    variants = {
        "Survival": {"kind": "survival"},
        "Times in whole years": {"time_digits": 0},
        "500 levels": {"factors": {"site": 500}},
        "Ten models": {"models": 10},
        "`min_cell: 11`": {"privacy": {"min_cell": 11}},
        "From gzipped CSV": {"file": "c.csv.gz"},
        "From Arrow": {"file": "c.arrow"},
        "From Stata": {"file": "c.dta"},
        "From Excel": {"file": "c.xlsx"},
        "From Parquet": {"file": "c.parquet"},
    }
    found = {name: [] for name in (*standard, *variants, "From a pandas frame, in Python")}
    for rows in (2000, MILLION):
        folder = locked(scratch, rows)
        (folder / "bad.yaml").write_text("titel: Misspelt")
        for name, command in standard.items():
            found[name].append(measure(command, folder, 2))
        for name, options in variants.items():
            found[name].append(measure(JSON, locked(scratch, rows, **options), 2))
        found["From a pandas frame, in Python"].append(measure([*API[:2], FROM_FRAME], folder, 2))
    for name, timings in found.items():
        line(name, *(shown(*timing) for timing in timings))


def scale(scratch):
    line("Rows", "File", "`build --format json`")
    line("---:", "---", "---:")
    for rows, file in ((MILLION, "c.csv"), (10 * MILLION, "c.csv"), (30 * MILLION, "c.parquet")):
        timing = measure(JSON, locked(scratch, rows, file=file), 3 if rows == MILLION else 1)
        line(f"{rows:,}", Path(file).suffix[1:], shown(*timing))


if __name__ == "__main__":
    compileall.compile_dir(HERE.parents[1] / "reporter", quiet=1)  # as pip does on installing
    for table in (peers, others, scale):
        if table.__name__ in (sys.argv[1:] or ["peers"]):
            with tempfile.TemporaryDirectory() as directory:
                table(Path(directory))
            print()
