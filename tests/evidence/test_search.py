"""The search for wrong verdicts runs, knows the truth, and finds a fault that is planted."""

import numpy as np
import pytest
from evidence.search import trials
from evidence.search.__main__ import summary
from evidence.search.settings import Setting
from evidence.search.truth import Truth

from reporter.stats.inference import intervals


def test_a_few_settings_give_verdicts_and_a_summary():
    found = [trials.trial(1, number, stages=(2,)) for number in range(3)]
    assert all(any(each["wrong"] for each in one["found"]) for one in found)
    assert summary(found)[0].startswith("3 settings, 18 questions")


@pytest.mark.parametrize("is_planted", [False, True])
def test_an_interval_that_is_too_narrow_is_found(monkeypatch, is_planted):
    if is_planted:
        monkeypatch.setattr(intervals, "Z", 0.5)
    setting = Setting("binary", 500, 0.3, 0.6, "too extreme", ("p",))
    question = {"metric": "calibration_slope", "groups": "overall"}
    tally = trials.Tally(question)
    trials.run(setting, [tally], Truth(setting, [question]), np.random.default_rng(0), 40)
    assert (sum(tally.wrong.values()) > 10) == is_planted
    assert abs(np.mean(tally.numbers["errors"])) < 0.05  # from a true slope of 1 ÷ 1.4
