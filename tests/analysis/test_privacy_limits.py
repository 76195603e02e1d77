"""Each rule of docs/privacy.md at its edge, and what must still be shown."""

import pickle

import numpy as np
import pandas as pd
import pytest
from helpers import findings_of, numbers, row

from reporter.analysis.privacy.complements import Identity, hide_cells, hide_parts, hide_rectangle
from reporter.analysis.privacy.figures import coarsened
from reporter.analysis.privacy.rounding import rounded, rounded_axis
from reporter.results.key import Key
from reporter.results.series import Series
from reporter.results.table import Row

LEAST = 11
PRIVATE = {"privacy": {"min_cell": LEAST}}


def graded(sizes, events, risks):
    y = np.concatenate([np.arange(n) < k for n, k in zip(sizes, events, strict=True)]) * 1
    return pd.DataFrame({"p": np.repeat(risks, sizes), "y": y})


def plain(n, events):
    return pd.DataFrame({"p": np.linspace(0.1, 0.5, n), "y": (np.arange(n) < events) * 1})


@pytest.fixture(scope="module")
def thousand():
    return findings_of("binary", plain(1000, 300), **PRIVATE)


def test_a_withheld_row_stays_one_in_a_file_and_in_another_process():
    hidden = Row(Key("p"), "n", 3).hidden()
    stored = hidden.to_dict() | {"reason": "Withheld to protect small counts"}
    assert Row.from_dict(stored).is_withheld
    assert pickle.loads(pickle.dumps(hidden)).is_withheld
    assert not Row.from_dict(stored | {"reason": "No cases"}).is_withheld


@pytest.mark.parametrize(
    ("parts", "hidden"),
    [
        ([11, 20, 30], []),
        ([10, 20, 30], [10, 20]),
        ([1, 20, 30], [1, 20]),
        ([5, 6, 30], [5, 6]),
        ([5, 4, 30, 20], [5, 4, 20]),
        ([0, 20], []),
    ],
)
def test_the_least_count_is_shown_and_one_fewer_is_not(parts, hidden):
    assert np.array(parts)[hide_parts(parts, LEAST)].tolist() == hidden
    sizes = np.array([sum(parts), *parts])
    total = [Identity(np.arange(1, len(sizes)), np.array([0]))]
    flags = hide_cells(sizes[:, None], sizes, total, np.zeros(len(sizes), bool), LEAST)
    assert sizes[flags].tolist() == hidden


def test_a_small_cell_of_a_table_takes_a_rectangle_and_no_more():
    counts, none = np.array([[3, 40, 40], [40, 40, 40], [40, 40, 40]]), np.zeros(3, bool)
    assert hide_rectangle(counts[..., None], none, none, LEAST)[0].sum() == 2
    assert not hide_rectangle(counts[..., None] + 8, none, none, LEAST).any()


def test_a_rating_scales_comparisons_take_the_observed_interval():
    frame = graded([500, 300, 200], [3, 30, 60], [0.01, 0.1, 0.3])
    exact = row(findings_of("binary", frame, bins={"grades": "p"}), "observed")
    found = findings_of("binary", frame, bins={"grades": "p"}, **PRIVATE)
    ratio, residual = row(found, "oe_ratio"), row(found, "residual")
    limits = np.array([exact.lower, exact.upper])  # the mean prediction is 95 in 1,000
    assert (ratio.lower, ratio.upper) == pytest.approx(limits / 0.095, abs=0.01)
    assert (residual.lower, residual.upper) == pytest.approx(limits - 0.095, abs=0.0001)
    assert numbers(row(found, "predicted")) == (0.095, None, None, None)


@pytest.mark.parametrize(("scale", "mean"), [(1, None), (40, 0.11)])
def test_a_mean_over_grades_of_withheld_size_is_blurred_or_withheld(scale, mean):
    # Three cases moved between the hidden grades shift it by 0.006 in 300 rows.
    sizes, events = [240 * scale, 60 * scale - 4, 4], [15 * scale, 20 * scale, 2]
    frame = graded(sizes, events, [0.05, 0.35, 0.95])
    found = findings_of("binary", frame, bins={"grades": "p"}, **PRIVATE)
    assert row(found, "predicted").estimate == mean  # 0.1102 in the larger cohort
    own = (r for r in found.table if r.key.model and not r.key.bin and r.estimate is not None)
    shown = {r.metric for r in own if found.table.metrics[r.metric].unit != "count"}
    assert shown == ({"predicted", "residual", "oe_ratio"} if mean else set())
    assert not row(found, "observed").is_withheld


@pytest.mark.parametrize(("lacking", "shown"), [(10, (None, None)), (11, (200, 11))])
def test_rows_received_are_shown_from_the_least_count_excluded(lacking, shown):
    frame = plain(200, 60).astype(float)
    frame.loc[: lacking - 1, "y"] = None
    flow = findings_of("binary", frame, missing="exclude", **PRIVATE).flow
    assert (flow.received, *flow.excluded.values()) == shown


def test_quartiles_need_the_least_count_in_each_quarter():
    frame = plain(87, 43).assign(age=np.arange(87.0))
    cells = findings_of("binary", frame, describe=["age"], **PRIVATE).characteristics
    has_quartiles = {cell.size: bool(cell.quartiles) for cell in cells if cell.column == "age"}
    assert has_quartiles == {87: True, 44: True, 43: False, 0: False}


@pytest.mark.parametrize(
    ("metric", "exact", "shown"),
    [
        ("observed", (0.123456, 0.012345, 0.10091, 0.15011), (0.123, 0.012, 0.1, 0.151)),
        ("observed", (0.123456, 0.00051, 0.12246, 0.12446), (0.1235, 0.00051, 0.1224, 0.1245)),
        ("exposure", (123456.0, None, None, None), (123500, None, None, None)),
        ("jeffreys_p", (0.04321, None, None, None), (0.043, None, None, None)),
        ("jeffreys_p", (0.00004321, None, None, None), (0.00004, None, None, None)),
    ],
)
def test_each_unit_is_rounded_to_its_own_digits(thousand, metric, exact, shown):
    assert numbers(rounded(Row(Key("p"), metric, *exact), thousand.table.metrics)) == shown


def test_an_axis_keeps_more_digits_where_its_points_lie_close():
    assert rounded_axis([0.0, 0.123456, None, 0.98765]) == (0, 0.123, None, 0.988)
    assert rounded_axis([100.12345, 100.98765]) == (100.123, 100.988)


def figures(found, *series):
    return list(coarsened(list(series), found.table, found.spec))


@pytest.mark.parametrize(("tallest", "shown"), [(219, []), (221, [(220, 11, 0)])])
def test_a_histogram_needs_twenty_steps_of_height(thousand, tallest, shown):
    bars = Series("distribution", "p", thousand.spec.targets[0], (0, 1, 2, 3), (tallest, 6, 5))
    assert [each.y for each in figures(thousand, bars)] == shown


@pytest.mark.parametrize(
    ("nonzero", "is_shown"), [(0, True), (1, False), (10, False), (11, True), (90, False)]
)
def test_a_double_lift_chart_needs_a_crowd_on_each_side(thousand, nonzero, is_shown):
    sizes = Series("double_lift", "q", thousand.spec.targets[0], (1, 2, 3), (100, 100), part="n")
    assert (
        bool(figures(thousand, sizes, sizes._replace(y=(50, nonzero), part="nonzero"))) is is_shown
    )


@pytest.mark.parametrize(
    ("extreme", "shown"), [(0, 0), (10, None), (11, 11), (189, 189), (190, None), (200, 200)]
)
def test_a_count_of_its_own_is_withheld_if_it_or_the_rest_is_small(extreme, shown):
    frame = plain(200, 60)
    frame.loc[: extreme - 1, "p"] = frame.y
    assert row(findings_of("binary", frame, **PRIVATE), "extreme_predictions").estimate == shown


def test_a_curve_is_rounded_and_goes_with_the_events(thousand):
    curve = Series("calibration", "p", thousand.spec.targets[0], (0.12345, 0.6), (0.23456, 0.7))
    assert figures(thousand, curve) == [curve._replace(x=(0.123, 0.6), y=(0.235, 0.7))]
    assert figures(findings_of("binary", plain(1000, 10), **PRIVATE), curve) == []


def test_a_small_level_takes_the_smallest_that_has_what_it_lacks():
    # By events and other cases: the second level is smaller, but its events would hide nothing.
    counts = np.array([[93, 400], [3, 100], [0, 50], [40, 100], [50, 150]])
    total = [Identity(np.arange(1, 5), np.array([0]))]
    flags = hide_cells(counts, counts.sum(axis=1), total, np.zeros(5, bool), LEAST)
    assert np.flatnonzero(flags).tolist() == [1, 3]


@pytest.mark.parametrize(("flagged", "is_withheld"), [(20, True), (22, False)])
def test_a_threshold_must_cut_off_a_crowd_of_events_and_of_others(flagged, is_withheld):
    frame = {"p": np.repeat([0.2, 0.6], [200, flagged]), "y": np.arange(200 + flagged) % 2}
    found = findings_of("binary", frame, thresholds=[0.4], **PRIVATE)
    assert row(found, "net_benefit", threshold=0.4).is_withheld is is_withheld
