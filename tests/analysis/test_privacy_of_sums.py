"""Sums of money, bands of two models and means over periods, as equations for a withheld count."""

import numpy as np
import pandas as pd
import pytest
from helpers import findings_of, settings, write_spec

import reporter

PLAN = {"subgroups": [{"column": "g"}], "privacy": {"min_cell": 11}}
STAKES = {"x": 1, "y": 2, "z": 9}


def levels(sizes, events):
    y = np.concatenate([np.arange(n) < k for n, k in zip(sizes, events, strict=True)]) * 1
    p = np.concatenate([np.linspace(0.1, 0.3, n) for n in sizes])
    return pd.DataFrame({"g": np.repeat(list("xyz"), sizes), "y": y, "p": p})


def shown_metrics(frame, exposure):
    found = findings_of("binary", frame.assign(e=exposure), outcome={"exposure": "e"}, **PLAN)
    return {row.metric for row in found.table if not row.is_withheld}


def test_events_are_not_solved_from_a_stake_that_follows_the_level():
    # The shortfall would give x + 9z = 87, and the cohort's events give x + z = 63.
    frame, in_money = levels([200] * 3, [60, 40, 3]), {"shortfall", "exposure_oe_ratio"}
    fixed, varied = (shown_metrics(frame, e) for e in (frame.g.map(STAKES), frame.index + 1))
    assert varied - fixed == in_money


def test_a_withheld_exposure_is_not_the_sum_of_its_bins():
    frame = levels([500, 96, 4], [150, 30, 2])
    assert not {"exposure", "shortfall"} & shown_metrics(frame, frame.g.map(STAKES))


def band_sizes(frame):
    found = findings_of("numeric", frame, models=("p", "q"), **PLAN)
    return [s.y for s in found.series if (s.kind, s.part) == ("double_lift", "n")]


@pytest.mark.parametrize(("rare", "shown"), [(4, []), (40, [(340, 200, 260)])])
def test_bands_that_follow_the_levels_go_with_their_sizes(rare, shown):
    # A change of rates by level: the first band less level w is level z.
    g = np.repeat(list("wxyz"), [300, 200, 260, rare])
    frame = pd.DataFrame({"g": g, "p": np.random.default_rng(0).uniform(1, 2, len(g)), "y": 2.0})
    frame["q"] = frame.p * frame.g.map({"w": 1, "x": 2, "y": 4, "z": 1})
    assert band_sizes(frame) == shown


@pytest.mark.parametrize(("cut", "is_shown"), [(297, False), (280, True)])
def test_bands_may_not_cut_a_few_cases_off_a_level(cut, is_shown):
    place = np.arange(600)
    frame = pd.DataFrame({"g": np.where(place < cut, "x", "y"), "y": 2.0})
    frame["p"] = np.random.default_rng(0).uniform(1, 2, 600)
    assert bool(band_sizes(frame.assign(q=frame.p * (1 + place / 600)))) is is_shown


def test_means_over_periods_do_not_sharpen_a_blurred_mean(tmp_path):
    scale = {"A": 0.05, "B": 0.1, "C": 0.2, "D": 0.6}
    plan = {"periods": {"column": "when"}, "bins": {"grades": "grade", "order": list(scale)}}
    spec = write_spec(tmp_path, settings("binary", privacy={"min_cell": 11}, **plan))

    def across(rare):
        sizes = [500, 300, 100, 20, 400, 310, 150 - rare, rare]
        when, grade = np.repeat(list("11112222"), sizes), np.repeat(list(scale) * 2, sizes)
        frame = pd.DataFrame({"when": when, "grade": grade, "y": (np.arange(1780) % 8 == 0) * 1})
        results = reporter.analyse(spec, frame.assign(p=frame.grade.map(scale)), exploratory=True)
        rows = (row for period, row in results.every_row() if not (period or row.key.bin))
        return {row.metric: row.estimate for row in rows}

    assert across(4) == across(3)
    assert across(4)["long_run_observed"] == 0.125
    assert across(40)["long_run_predicted"] == pytest.approx((87 / 920 + 97 / 860) / 2, abs=5e-4)
