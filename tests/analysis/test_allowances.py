"""What chance alone could give is not held against a model."""

import numpy as np
import pandas as pd
import pytest
from helpers import findings_of, numbers, row
from panels import Panel


def counted(events, size=1000, **columns):
    return pd.DataFrame({"p": 0.1, "y": (np.arange(size) < events) * 1} | columns)


def overall(findings):
    (level,) = (f for f in findings.findings if f.question == "level")
    return level.answer, level.concern, level.among_many


def test_a_gap_counts_alone_but_not_among_many_questions():
    # Twice the chance of 122 events or more, where 100 are expected, is 0.027.
    frame = counted(122, g=np.arange(1000) % 2)
    assert overall(findings_of("binary", frame)) == ("above", "some", None)
    among = findings_of("binary", frame, subgroups=[{"column": "g"}])
    assert overall(among) == ("undecided", "none", True)


def test_a_clear_gap_counts_among_many_questions():
    frame = counted(130, g=np.arange(1000) % 2)
    assert overall(findings_of("binary", frame, subgroups=[{"column": "g"}]))[1] == "some"


@pytest.mark.parametrize(("times", "verdict"), [(1, "inconclusive"), (10, "not_met")])
def test_a_psi_past_its_limit_must_be_beyond_chance(tmp_path, times, verdict):
    frames = [
        counted(2, 20 * times, when=str(when), grade=np.repeat(["A", "B"], np.array(mix) * times))
        for when, mix in enumerate([(10, 10), (15, 5)], 1)  # a PSI of 0.27
    ]
    plan = {"data": {"file": "x.csv"}, "criteria": [{"metric": "psi", "below": 0.25}]}
    (found,) = Panel(tmp_path).explore(*frames, subgroups=[], **plan).criteria
    assert found.verdict == verdict


def test_the_ratio_over_periods_is_of_their_plain_means(tmp_path):
    frames = [
        counted(events, size, when=str(when), grade="A", p=p)
        for when, (events, size, p) in enumerate([(5, 100, 0.1), (60, 200, 0.1), (40, 400, 0.16)])
    ]
    found = Panel(tmp_path).explore(*frames, data={"file": "x.csv"}, subgroups=[], criteria=[])
    rows = {r["metric"]: r for r in found.to_dict()["results"] if not (r["period"] or r["bin"])}
    names = "long_run_observed", "long_run_predicted", "pooled_oe_ratio"
    assert [rows[name]["estimate"] for name in names] == pytest.approx([0.15, 0.12, 1.25])
    assert [rows[name]["model"] for name in names] == [None, "p", "p"]


def test_sites_are_pooled_alike_whether_or_not_they_are_the_clusters():
    frame = pd.concat(
        counted(events, 200, site=site) for site, events in enumerate([4, 9, 15, 20, 28, 45])
    )
    plan = {"subgroups": [{"column": "site", "pool": True}]}
    plain, clustered = (
        row(findings_of("binary", frame, **plan | more), "new_level_oe_ratio", subgroup="site")
        for more in ({}, {"design": {"cluster": "site"}})
    )
    assert numbers(clustered) == pytest.approx(numbers(plain))
