"""Attempts to recover withheld counts from what is shown."""

import numpy as np
import pandas as pd
import pytest
import simulate
from helpers import codes, findings_of, numbers, row, seeds
from scipy.optimize import linprog

from reporter.analysis.metrics import DEFINITIONS
from reporter.analysis.privacy.complements import hide_parts
from reporter.analysis.privacy.rounding import rounded
from reporter.errors import InputError
from reporter.results.key import Key
from reporter.results.table import HIDDEN, Row
from reporter.workflow.output.disclosure import shows_small_counts

LEAST = 11
EDGES = [0, 0.15, 0.3, 0.5, 1]
SUBGROUPS = [
    {"column": "g"},
    {"column": "h"},
    {"cross": ["g", "h"]},
    {"column": "age", "cuts": [50], "name": "old"},
    {"column": "age", "cuts": [51], "name": "older"},
]
PRIVATE = {"privacy": {"min_cell": LEAST}}


def cohort(seed, kind):
    rng = np.random.default_rng(seed)
    frame = simulate.risks(kind, rng, int(rng.choice([200, 600, 3000])), loss_rate=0.02)
    frame["h"] = rng.choice(list("abcd"), len(frame), p=[0.55, 0.4, 0.035, 0.015])
    frame["age"] = rng.integers(20, 90, len(frame))
    if kind == "binary":
        return frame.assign(fate=np.where(frame.y, "events", "event_free"))
    fate = np.array(["censored", "events", "competing_events"])[frame.status]
    return frame.assign(fate=np.where(frame.time > 5, "event_free", fate))


def atoms_of(frame, cut=1):
    """The finest cells that a reader can tell apart. This reader even knows which are empty."""
    return (
        frame.assign(
            bin=np.digitize(frame.p, EDGES[1:-1]) + 1,
            flagged=frame.p >= 0.32,
            old=np.where(frame.age < 50, "<50", "≥50"),
            older=np.where(frame.age < 51, "<51", "≥51"),
            risk=np.where(frame.p < cut, f"<{cut}", f"≥{cut}"),
            **{"g × h": frame.g + " × " + frame.h},
        )
        .groupby(["g", "h", "g × h", "old", "older", "risk", "bin", "flagged"])
        .fate.value_counts()
        .unstack(fill_value=0)
        .stack()
        .rename("cases")
        .reset_index()
    )


def counts_behind(r, atoms):
    """The sets of cases whose size a row gives, outright or through a rate."""
    cell = np.ones(len(atoms), bool)
    if r.key.level:
        cell &= atoms[r.key.subgroup] == r.key.level
    if r.key.bin:
        cell &= atoms.bin == r.key.bin
    if r.key.threshold and r.key.model == "p":
        cell &= atoms.flagged
    elif r.key.subgroup and not r.key.level:
        return []
    if r.metric in ("competing_events", "censored", "event_free"):
        return [cell & (atoms.fate == r.metric)]
    if r.metric in ("observed_most", "largest_weight"):
        return [cell & (atoms.fate == "censored")]
    if r.metric in ("n", "predicted", "share", "distinct_predictions", "extreme_predictions"):
        return [cell]
    if r.key.event is None or r.metric.startswith("censoring") or r.metric == "supported_horizon":
        return []
    return [cell, cell & (atoms.fate == "events"), cell & (atoms.fate != "events")]


@pytest.mark.parametrize("seed", seeds(4, quick=1))
@pytest.mark.parametrize("kind", ["binary", "competing_risks"])
def test_no_small_count_can_be_recovered(kind, seed):
    frame = cohort(seed, kind)
    plan = {"subgroups": SUBGROUPS[: 2 + seed], "bins": {"edges": EDGES}, "thresholds": [0.32]}
    found, atoms = findings_of(kind, frame, **plan, **PRIVATE), atoms_of(frame)
    assert_nothing_small_follows(found, atoms, (atoms.old == "≥50") & (atoms.older == "<51"))


@pytest.mark.slow
@pytest.mark.parametrize("cut", [0.297, 0.302, 0.317, 0.496])
@pytest.mark.parametrize("crossed", [[], [{"column": "g"}, {"cross": ["g", "risk"]}]])
def test_a_cut_on_the_predictions_gives_back_no_count(cut, crossed):
    frame = cohort(2, "binary")
    subgroups = [{"column": "p", "cuts": [cut], "name": "risk"}, *crossed]
    plan = {"subgroups": subgroups, "bins": {"edges": EDGES}, "thresholds": [0.32]}
    found, atoms = findings_of("binary", frame, **plan, **PRIVATE), atoms_of(frame, cut)
    atoms["g × risk"] = atoms.g + " × " + atoms.risk
    slivers = [
        (atoms.risk == level) & between & fate
        for level in atoms.risk.unique()
        for between in (*(atoms.bin == n for n in range(1, 5)), atoms.flagged, ~atoms.flagged)
        for fate in (True, atoms.fate == "events", atoms.fate != "events")
    ]
    assert_nothing_small_follows(found, atoms, *slivers)


def assert_nothing_small_follows(found, atoms, *unpublished):
    shown, secret = set(), set(map(tuple, unpublished))
    for r in found.table:
        sets = map(tuple, counts_behind(r, atoms))
        (secret if r.is_withheld else shown).update(sets)
    known = np.array(sorted(shown), float)
    small = [s for s in np.array(sorted(secret | shown), float) if 0 < s @ atoms.cases < LEAST]
    assert len(known) > 10
    assert small
    for target in small:
        low, high = (
            sign * linprog(sign * target, A_eq=known, b_eq=known @ atoms.cases).fun
            for sign in (1, -1)
        )
        assert high - low >= 1, atoms[target > 0]
    assert not shows_small_counts(found, LEAST)


def test_what_is_shown_is_only_rounded():
    frame, plan = cohort(0, "binary"), {"subgroups": SUBGROUPS, "bins": {"edges": EDGES}}
    plan["criteria"] = [{"metric": "oe_ratio", "within": [0.8, 1.25], "groups": "each"}]
    private, full = (findings_of("binary", frame, **plan, **more) for more in (PRIVATE, {}))
    for shown, exact in zip(private.table, full.table, strict=True):
        if shown.estimate is None:
            continue
        if full.table.metrics[shown.metric].unit == "count":
            assert shown == exact
            continue
        assert shown.estimate == pytest.approx(exact.estimate, rel=0.005, abs=0.005)
        assert all(float(f"{x:.5g}") == x for x in numbers(shown) if x), shown
        if exact.upper is not None:
            assert shown.lower - 1e-9 <= exact.lower <= exact.upper <= shown.upper + 1e-9
    assert row(private, "auc").estimate == round(row(full, "auc").estimate, 3)
    assert [v.verdict for v in private.criteria] == [v.verdict for v in full.criteria]
    assert shows_small_counts(full, LEAST)


def test_a_verdict_uses_the_digits_that_are_not_shown():
    frame = {"p": np.linspace(0.1, 0.30004, 400), "y": [0, 0, 0, 1] * 100}
    criteria = [{"metric": "predicted", "above": 0.20001}]
    (verdict,) = findings_of("binary", frame, criteria=criteria, **PRIVATE).criteria
    assert (verdict.verdict, verdict.row.estimate) == ("met", 0.2)


def test_an_interval_that_just_misses_the_ideal_still_does():
    metrics = findings_of("binary", {"p": [0.2, 0.4], "y": [0, 1]}).table.metrics
    shown = rounded(Row(Key("p"), "oe_ratio", 1.15532, 0.08123, 1.00306, 1.32111), metrics)
    assert numbers(shown) == (1.155, 0.081, 1.003, 1.322)


def test_a_few_cases_without_the_event_are_withheld_too():
    y = np.concatenate([np.arange(200) < events for events in (197, 60, 90)]) * 1
    frame = {"p": np.linspace(0.1, 0.9, 600), "y": y, "g": np.repeat(list("xyz"), 200)}
    found = findings_of("binary", frame, subgroups=[{"column": "g"}], **PRIVATE)
    events = [row(found, "events", subgroup="g", level=level).estimate for level in "xyz"]
    assert events[0] is None
    assert events.count(None) == 2


def test_a_small_exclusion_takes_the_next_smallest_with_it():
    assert hide_parts([3, 40, 500, 0], LEAST).tolist() == [True, True, False, True]


def test_a_level_is_not_solved_from_a_prediction_that_follows_it():
    def shown(rare):
        g = np.repeat(list("xyz"), [500, 100 - rare, rare])
        frame = pd.DataFrame({"g": g, "y": [0, 0, 1] * 200})
        frame["p"] = frame.g.map({"x": 0.3, "y": 0.4, "z": 0.5})
        found = findings_of("binary", frame, subgroups=[{"column": "g"}], **PRIVATE)
        return [r for r in found.table if not (r.key.subgroup or r.key.bin)]

    assert shown(4) in (shown(3), shown(5))


def test_a_size_is_not_solved_from_an_exposure_that_follows_the_level():
    frame = pd.DataFrame({"g": np.repeat(list("xyz"), [500, 96, 4]), "y": [0, 0, 1] * 200})
    frame["p"] = np.linspace(0.2, 0.4, 600)
    plan = {"outcome": {"exposure": "e"}, "subgroups": [{"column": "g"}], **PRIVATE}
    fixed = findings_of("binary", frame.assign(e=frame.g.map({"x": 1, "y": 2, "z": 9})), **plan)
    varied = findings_of("binary", frame.assign(e=range(1, 601)), **plan)
    assert [row(found, "exposure").estimate for found in (fixed, varied)] == [None, 180_300]


@pytest.mark.parametrize("column", ["c", "copy", "number"])
def test_a_cluster_is_described_only_if_it_is_a_subgroup(column):
    number = np.arange(300) % 20 + 7000
    frame = pd.DataFrame({"p": 0.3, "y": [0, 0, 1] * 100, "number": number, "x": range(300)})
    frame = frame.assign(c=[f"K{n}" for n in number], copy=[f"L{n}" for n in number])
    plan = {"design": {"cluster": "number" if column == "number" else "c"}}
    plan["describe"] = [column, "x"]
    found = findings_of("binary", frame, **plan)
    assert {cell.column for cell in found.characteristics} == {None, "x"}
    sites = findings_of("binary", frame, **plan, subgroups=[{"column": column}])
    assert len({cell.level for cell in sites.characteristics if cell.column == column}) == 20


def test_a_rating_scale_hides_the_scores_that_would_give_its_counts():
    sizes, events = [500, 300, 200], [3, 30, 60]
    frame = pd.DataFrame(
        {
            "p": np.repeat([0.01, 0.1, 0.3], sizes),
            "y": np.concatenate([np.arange(n) < k for n, k in zip(sizes, events, strict=True)]) * 1,
        }
    )
    criteria = [{"metric": "auc", "above": 0.6}]
    found = findings_of("binary", frame, bins={"grades": "p"}, criteria=criteria, **PRIVATE)
    assert [row(found, "events", bin=number).estimate for number in (1, 2, 3)] == [None, 30, None]
    assert {row(found, name).reason for name in ("brier", "auc", "log_loss")} == {HIDDEN}
    assert numbers(row(found, "oe_ratio"))[:2] == (0.98, None)
    assert (found.criteria[0].verdict, found.criteria[0].row.lower) == ("met", None)


def test_a_tiny_cohort_shows_nothing():
    found = findings_of("binary", {"p": [0.1, 0.5, 0.7], "y": [0, 1, 1]}, **PRIVATE)
    assert {r.reason for r in found.table} == {HIDDEN}
    assert (found.series, found.flow.received, found.flow.analysed) == ((), None, None)
    assert "small_group" in codes(found)
    assert not any("3" in caveat.message for caveat in found.caveats)


def test_a_few_excluded_rows_cannot_be_subtracted_out():
    frame = cohort(0, "binary")
    frame.loc[:2, "y"] = None
    flow = findings_of("binary", frame, missing="exclude", **PRIVATE).flow
    assert (flow.received, *flow.excluded.values(), flow.analysed) == (None, None, len(frame) - 3)
    data = {"control_totals": {"rows": len(frame)}}
    with pytest.raises(InputError, match="would give back"):
        findings_of("binary", frame, missing="exclude", data=data, **PRIVATE)


def test_figures_move_in_steps_of_the_least_count():
    frame = simulate.risks("binary", np.random.default_rng(0), 20_000)
    series = {s.kind: s for s in findings_of("binary", frame, **PRIVATE).series}
    for kind, cases in (("distribution", 1), ("roc", frame.y.sum()), ("decision", len(frame))):
        steps = np.array(series[kind].y) * cases / LEAST
        assert steps == pytest.approx(steps.round())


def test_counts_are_declared_as_counts():
    counts = {name for name, found in DEFINITIONS.items() if found.unit == "count"}
    assert counts >= {"n", "events", "competing_events", "censored", "event_free", "nonzero"}


def test_a_few_events_between_two_horizons_cannot_be_subtracted_out():
    # Level x has 40, 43 and 80 events by the three horizons, and y and z have 40, 60 and 80.
    times = {"x": [40, 3, 37], "y": [40, 20, 20], "z": [40, 20, 20]}
    time = np.concatenate([np.repeat([1, 2, 3, 9], [*counts, 120]) for counts in times.values()])
    frame = {"time": time, "status": (time < 9) * 1, "g": np.repeat(list(times), 200)}
    frame |= {"p1": 0.2, "p2": 0.3, "p3": 0.4}
    plan = {"outcome": {"horizon": [1, 2, 3]}, "models": {"p": "p{horizon}"}}
    found = findings_of("survival", frame, subgroups=[{"column": "g"}], **plan, **PRIVATE)

    def shown(metric, level, event="a"):
        place = {"subgroup": level and "g", "level": level}
        return [row(found, metric, None, event, h, **place).estimate for h in (1, 2, 3)]

    assert shown("events", None) == [120, 163, 240]
    assert shown("events", "x") == [40, None, 80]
    assert [shown("events", level)[1] for level in "yz"].count(None) == 1
    assert shown("observed", "x")[1] is shown("event_free", "x")[1] is None


def test_a_weight_that_follows_the_outcome_gives_no_events_back():
    y = np.concatenate([np.arange(200) < events for events in (3, 40, 50)]) * 1
    frame = {
        "p": np.linspace(0.1, 0.3, 600),
        "y": y,
        "g": np.repeat(list("xyz"), 200),
        "k": 20 - 19 * y,
    }
    found = findings_of(
        "binary", frame, subgroups=[{"column": "g"}], design={"weight": "k"}, **PRIVATE
    )
    shown = {r.metric for r in found.table if r.key.level == "x" and not r.is_withheld}
    assert shown == {"n"}


def test_characteristics_give_no_small_count_back():
    frame = cohort(1, "binary").head(200)
    frame.loc[:3, "age"] = frame.loc[190:, "y"] = None
    plan = {"describe": ["age", "g", "h"], "missing": "exclude", "subgroups": [{"column": "h"}]}
    full = findings_of("binary", frame, **plan).characteristics
    found = findings_of("binary", frame, **plan, **PRIVATE)
    hidden = pd.DataFrame(
        [
            cell
            for cell, shown in zip(full, found.characteristics, strict=True)
            if shown.size is None
        ]
    )
    assert not any(0 < (cell.size or 0) < LEAST for cell in found.characteristics)
    sums = hidden[hidden.among != "(left out)"].groupby(["column", "among"])["size"].sum()
    assert not sums.between(1, LEAST - 1).any()
    assert not any(cell.size for cell in found.characteristics if cell.among == "(left out)")
    for cell in found.characteristics:
        if (cell.column, cell.among) == ("h", "a"):
            assert cell.size == row(found, "events", subgroup="h", level=cell.level).estimate
