"""Periods handed to other threads, processes and machines give the report of a local run."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pandas as pd
import pytest
from panels import Panel, period

import reporter

PLANS = {
    "plain": {},
    "withheld": {"privacy": {"min_cell": 10}},
    "updated": {"update": "intercept"},
}


@pytest.fixture
def panel(tmp_path):
    """Eight quarters whose accounts recur, the last without outcomes."""
    panel = Panel(tmp_path)
    for number in range(8):
        rows = period(number, f"{2023 + number // 4}Q{number % 4 + 1}")
        rows["id"] -= 500 * number
        panel.save(f"scores-{number}", rows.assign(y=None) if number == 7 else rows)
    return panel


def numbers(panel, name, **options):
    results = reporter.analyse(panel.spec, **options)
    reporter.render(results, panel.folder / name, formats=["json", "csv"])
    return [(panel.folder / name / f"results.{kind}").read_bytes() for kind in ("json", "csv")]


@pytest.mark.slow
@pytest.mark.parametrize("plan", PLANS)
def test_an_executor_changes_no_byte(panel, plan):
    panel.plan(**PLANS[plan])
    reporter.lock(panel.spec)
    here = numbers(panel, "here")
    with ThreadPoolExecutor(2) as threads:
        assert numbers(panel, "there", executor=threads) == here


@pytest.mark.slow
def test_a_worker_killed_midway_changes_no_byte(panel):
    distributed = pytest.importorskip("distributed", reason="the extra 'cluster' is not installed")
    reporter.lock(panel.spec)
    here = numbers(panel, "here")
    where = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **where) as cluster,
        distributed.Client(cluster) as client,
    ):
        killed, workers = [], client.get_executor(pure=False)

        def submit_and_kill(*job):
            future = workers.submit(*job)
            while not (killed or future.done()):
                if busy := [worker for worker, jobs in client.processing().items() if jobs]:
                    killed.append(client.run(os.getpid, workers=busy)[busy[0]])
                    os.kill(killed[0], signal.SIGTERM)
            return future

        assert numbers(panel, "there", executor=SimpleNamespace(submit=submit_and_kill)) == here
        assert killed

        command = [sys.executable, "-m", "reporter", "build", "spec.yaml", "-o", "typed"]
        options = ["--format", "json", "--scheduler", cluster.scheduler_address]
        subprocess.run([*command, *options], cwd=panel.folder, check=True, capture_output=True)
    assert (panel.folder / "typed/results.json").read_bytes() == here[0]


def test_a_fault_in_a_workers_file_is_named(panel):
    panel.save("scores-4", period(4, "2024Q1").assign(p=lambda f: f.p.where(f.index != 6, 7)))
    with ThreadPoolExecutor(2) as threads, pytest.raises(reporter.InputError) as refusal:
        reporter.analyse(panel.spec, exploratory=True, executor=threads)
    assert "scores-4.csv" in str(refusal.value)
    assert "line 8" in str(refusal.value)


def test_workers_need_periods_and_files(panel):
    with ThreadPoolExecutor(1) as threads:
        with pytest.raises(reporter.InputError, match="Give paths"):
            reporter.analyse(panel.spec, period(1), exploratory=True, executor=threads)
        panel.plan(periods=None, criteria=[])
        with pytest.raises(reporter.InputError, match="Add 'periods'"):
            reporter.analyse(panel.spec, exploratory=True, executor=threads)


@pytest.mark.parametrize("layout", ["sorted", "shuffled", "folders"])
def test_one_parquet_table_equals_a_file_for_each_period(panel, layout):
    apart = reporter.analyse(panel.spec, exploratory=True).to_dict()["results"]
    rows = pd.concat(map(pd.read_csv, sorted(panel.folder.glob("scores-*.csv"))))
    rows = rows.sample(frac=1, random_state=0) if layout == "shuffled" else rows
    how = {"partition_cols": ["g"]} if layout == "folders" else {"row_group_size": 250}
    rows.to_parquet(panel.folder / "all.parquet", index=False, **how)
    together = reporter.analyse(panel.spec, panel.folder / "all.parquet", exploratory=True)
    assert together.to_dict()["results"] == apart


def test_a_fault_in_a_late_row_group_is_placed_in_the_whole_file(panel):
    rows = pd.concat(map(period, (1, 2, 3)), ignore_index=True)
    rows.loc[1500, "p"] = 7
    rows.to_parquet(panel.folder / "all.parquet", row_group_size=250)
    with pytest.raises(reporter.InputError, match="row 1501"):
        reporter.analyse(panel.spec, panel.folder / "all.parquet", exploratory=True)
