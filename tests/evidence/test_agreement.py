"""Agreement with R on simulated cohorts. r/make_reference.R made the cohorts and the values."""

import subprocess
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from helpers import findings_of, row

from reporter import cli

FOLDER = Path(__file__).parent / "r"
SHARED = Path(__file__).parents[3] / "shared"
EXPECTED = pd.read_csv(FOLDER / "expected.csv", keep_default_na=False)


@cache
def findings(kind, variance):
    thresholds = [] if kind == "rate" else [0.3]
    cohort = pd.read_csv(FOLDER / f"{kind}.csv")
    plan = {"models": ("p", "q"), "subgroups": [{"column": "g"}], "thresholds": thresholds}
    if "time" in cohort:
        plan["outcome"] = {"censoring": "kaplan_meier"}
    return findings_of(kind, cohort, curve={"knots": 3, "variance": variance}, **plan)


def ours(expected):
    is_decision = expected.metric in ("net_benefit", "ppv", "npv", "sensitivity", "specificity")
    return row(
        findings(expected.kind, "binomial" if "binomial" in expected.model else "gaussian"),
        expected.metric,
        expected.model[0],
        versus=expected.versus or None,
        subgroup="g" if expected.level else None,
        level=expected.level or None,
        threshold=0.3 if is_decision else None,
    )


@pytest.mark.parametrize(("kind", "metric"), list(EXPECTED.groupby(["kind", "metric"]).groups))
def test_agrees_with_r(kind, metric):
    for expected in EXPECTED.query("kind == @kind and metric == @metric").itertuples():
        found = ours(expected)
        assert found.estimate == pytest.approx(expected.estimate, abs=1e-7)
        if expected.se:
            # R divides by n in places where we divide by n - 1, which at 190 rows is 0.3%.
            # On tied times riskRegression's Brier variance is 0.4% off the exact derivative's.
            tolerance = 1e-6 if kind == "binary" else 0.005
            assert found.se == pytest.approx(float(expected.se), rel=tolerance)


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared cohorts are not beside this checkout")
def test_agrees_with_the_shared_cohorts_and_cases(monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(SHARED)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(cli, "_tune_process", lambda: None)
    agree = import_module("agree")

    def build(folder, formats):
        """In this process: starting two for each case would take a minute."""
        monkeypatch.chdir(folder)
        for words in (
            ["lock", "spec.yaml"],
            ["build", "spec.yaml", "-o", "out", "--format", formats],
        ):
            monkeypatch.setattr(sys, "argv", ["reporter", *words])
            with pytest.raises(SystemExit) as stop:
                cli.main()
            if stop.value.code:
                break
        monkeypatch.chdir(tmp_path)
        return subprocess.CompletedProcess(words, stop.value.code, *capsys.readouterr())

    monkeypatch.setattr(agree, "build", build)
    paths = [*SHARED.glob("cohorts/*/"), *SHARED.glob("targets/*/"), *SHARED.glob("*/*.yaml")]
    paths += [*SHARED.glob("wanted/cohorts/*/"), *SHARED.glob("wanted/cases/*.yaml")]
    cases = [c for path in sorted(paths) if path.parent.name != "bench" for c in agree.load(path)]
    assert len(cases) > 70
    assert {case["name"]: faults for case in cases if (faults := agree.run(case))} == {}


if __name__ == "__main__":
    gaps = [
        (e.kind, e.metric, abs(r.estimate - e.estimate), abs(r.se / float(e.se) - 1) if e.se else 0)
        for e in EXPECTED.itertuples()
        for r in [ours(e)]
    ]
    table = pd.DataFrame(gaps, columns=["kind", "metric", "estimate", "relative_se"])
    print(table.groupby(["kind", "metric"]).max().to_string(float_format="{:.1e}".format))
