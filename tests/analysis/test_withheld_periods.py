"""Attempts to recover withheld counts from several periods' results and their migration."""

import numpy as np
import pandas as pd
import pytest
from helpers import settings, write_spec
from scipy.optimize import linprog

import reporter

LEAST = 11
SCALE = {"A": 0.05, "B": 0.1, "C": 0.2, "D": 0.3, "E": 0.6}
GRADES = list(SCALE)


def reviewed(folder, frame, least=LEAST, **more):
    plan = {"data": {"id": "id"}, "periods": {"column": "when"}, "privacy": {"min_cell": least}}
    plan["bins"] = {"grades": "grade", "order": sorted(set(frame.grade))}
    spec = write_spec(folder, settings("binary", **plan | more))
    return reporter.analyse(spec, frame.assign(p=frame.grade.map(SCALE)), exploratory=True)


def value(results, metric, when, **key):
    wanted = {"metric": metric, "period": when, "subgroup": None, "bin": None} | key
    (found,) = (r for r in results.to_dict()["results"] if wanted.items() <= r.items())
    return found["estimate"]


def matrix(results, when):
    return [list(s.y) for s in results.review[when].series if s.kind == "migration"]


def two_periods(lines):
    """Each line counts a grade's moves to each grade, then its events, then its leavers."""
    size = len(lines)
    start, end = np.divmod(np.repeat(np.arange(size * (size + 2)), np.ravel(lines)), size + 2)
    names = np.array([*GRADES, "", ""])
    before = pd.DataFrame({"id": range(len(end)), "when": "1", "grade": names[start]})
    after = before.assign(when="2", grade=names[end], y=(before.id % 4 == 0) * 1)[end < size]
    return pd.concat([before.assign(y=(end == size) * 1), after])


def panel(seed):
    """Three periods. Nobody enters under an even seed, and few or none leave under some."""
    rng, frames = np.random.default_rng(seed), []
    shares = [0.3, 0.3, 0.25, 0.14, 0.01] if seed % 3 else [0.25, 0.25, 0.2, 0.2, 0.1]
    grade = rng.choice(5, rng.choice([800, 4000]), p=shares)
    ids, leaving = np.arange(len(grade)), rng.choice([0, 0.02, 0.15])
    for when in "123":
        y = rng.random(len(ids)) < np.array([*SCALE.values()])[grade]
        frames.append(
            pd.DataFrame({"id": ids, "when": when, "grade": np.array(GRADES)[grade], "y": y * 1})
        )
        stays, new = ~y & (rng.random(len(ids)) >= leaving), 300 * (seed % 2)
        steps = rng.choice([-1, 0, 1, 2], stays.sum(), p=[0.1, 0.85, 0.045, 0.005])
        grade = np.append((grade[stays] + steps).clip(0, 4), rng.choice(5, new, p=shares))
        ids = np.append(ids[stays], np.arange(new) + 10_000 * int(when))
    return pd.concat(frames)


def named_sets(results, paths):
    """Yield each set of cases that the report names, and whether its size is shown."""
    for when, before in zip("123", (None, "1", "2"), strict=True):
        grade, y = paths["grade" + when], paths["y" + when]
        for number, name in [(None, None), *enumerate(GRADES, 1)]:
            cell = grade == name if name else grade != ""
            n, events = (value(results, m, when, bin=number) is not None for m in ("n", "events"))
            yield from [(cell, n), (cell & (y == 1), events), (cell & (y == 0), n and events)]
        for name, line in zip(GRADES, matrix(results, when), strict=False):
            began, had_event = paths["grade" + before] == name, paths["y" + before] == 1
            ends = [*(~had_event & (grade == g) for g in GRADES), had_event]
            ends.append(~had_event & (grade == ""))
            yield from ((began & end, n is not None) for end, n in zip(ends, line, strict=True))


@pytest.mark.parametrize("seed", range(8))
def test_no_small_count_follows_from_all_the_periods(tmp_path, seed):
    frame = panel(seed)
    results = reviewed(tmp_path, frame)
    wide = frame.pivot(index="id", columns="when", values=["grade", "y"]).fillna("")
    wide.columns = map("".join, wide.columns)
    # This reader even knows which paths through the grades nobody took.
    paths = wide.value_counts(sort=False).reset_index()
    sets, cases = (
        [(s.to_numpy(float), is_shown) for s, is_shown in named_sets(results, paths)],
        paths["count"],
    )
    known = np.array([members for members, is_shown in sets if is_shown])
    small = [members for members, _ in sets if 0 < members @ cases < LEAST]
    assert small
    for target in small:
        low, high = (
            sign * linprog(sign * target, A_eq=known, b_eq=known @ cases).fun for sign in (1, -1)
        )
        assert high - low > 0.999, paths[target > 0]


def test_the_bandwidths_are_of_moves_up_and_down(tmp_path):
    lines = [[100, 20, 30, 20, 20], [0, 100, 0, 20, 20], [0, 40, 100, 20, 20]]
    results = reviewed(tmp_path, two_periods(lines), least=0)
    assert matrix(results, "2") == lines
    assert value(results, "mwb_upper", "2") == pytest.approx((20 + 2 * 30) / (2 * 50))
    assert value(results, "mwb_lower", "2") == pytest.approx(40 / (2 * 40))


def test_a_matrix_without_small_counts_is_shown_whole(tmp_path):
    lines = [[100, 20, 30, 20, 20], [0, 100, 0, 20, 20], [0, 40, 100, 20, 20]]
    results = reviewed(tmp_path, two_periods(lines))
    assert (matrix(results, "2"), value(results, "mwb_upper", "2")) == (lines, 0.8)


def test_a_small_move_takes_other_moves_with_it_and_not_the_events(tmp_path):
    lines = [[200, 3, 40, 12, 50], [30, 200, 40, 12, 50], [30, 40, 200, 12, 50]]
    results = reviewed(tmp_path, two_periods(lines))
    shown = matrix(results, "2")
    assert shown[0][1] is None
    assert [line[3] for line in shown] == [12, 12, 12]
    assert all(line.count(None) != 1 for line in (*shown, *zip(*shown, strict=True)))
    assert sum(line.count(None) for line in shown) == 4
    assert value(results, "mwb_upper", "2") is None


def test_events_withheld_in_a_period_are_withheld_in_the_next_ones_matrix(tmp_path):
    lines = [[200, 30, 40, 3, 50], [30, 200, 40, 25, 50], [30, 40, 300, 60, 50]]
    results = reviewed(tmp_path, two_periods(lines))
    assert [value(results, "events", "1", bin=n) for n in (1, 2, 3)] == [None, None, 60]
    assert [line[3] for line in matrix(results, "2")] == [None, None, 60]


def test_rows_without_an_outcome_are_not_counted_by_the_matrix(tmp_path):
    frame = two_periods([[200, 30, 20, 50], [30, 200, 20, 50]])
    for when in "12":
        gaps = frame.assign(y=frame.y.astype("Int64").mask((frame.id < 3) & (frame.when == when)))
        assert matrix(reviewed(tmp_path, gaps, missing="exclude"), "2") == [[None] * 4] * 2


def test_a_few_leavers_withhold_nothing_of_the_period(tmp_path):
    ids = np.arange(2000)
    before = pd.DataFrame({"id": ids, "when": "1", "grade": np.where(ids % 2, "A", "B")})
    before = before.assign(g=np.where(ids < 900, "x", "y"), y=(ids % 7 == 0) * 1)
    after = before[3:].assign(when="2", y=lambda f: (f.id % 7 == 1) * 1)
    results = reviewed(tmp_path, pd.concat([before, after]), subgroups=[{"column": "g"}])
    assert {r.metric for r in results.table if r.is_withheld} <= {"mwb_upper", "mwb_lower"}
    assert value(results, "n", "2", subgroup="g", level="x") == 897
    assert not any(0 < (n or 0) < LEAST for line in matrix(results, "2") for n in line)


@pytest.mark.parametrize("has_outcomes", [True, False])
@pytest.mark.parametrize("scale", [1, 20])
def test_a_small_grade_changes_no_digit_that_is_shown(tmp_path, has_outcomes, scale):
    def shown(in_last):
        sizes = {"1": [300, 300, 200, 100], "2": [320 * scale, 310 * scale, 154 - in_last, in_last]}
        frames = [
            pd.DataFrame({"when": when, "grade": np.repeat(GRADES[:4], own)})
            for when, own in sizes.items()
        ]
        frame = pd.concat(frames, ignore_index=True).assign(id=lambda f: f.index)
        y = (frame.id % 5 == 0).astype("Int64")
        results = reviewed(tmp_path, frame.assign(y=y.where((frame.when == "1") | has_outcomes)))
        assert value(results, "predicted", "2") == pytest.approx(
            frames[1].grade.map(SCALE).mean(), rel=0.01
        )
        return [row for when, row in results.every_row() if when == "2"]

    assert shown(4) in (shown(3), shown(5))


@pytest.mark.parametrize("has_outcomes", [True, False])
def test_a_few_cases_in_a_new_level_are_withheld_with_its_psi(tmp_path, has_outcomes):
    frame = two_periods([[200, 30, 20, 50], [30, 200, 20, 50]])
    frame["g"] = np.where((frame.id < 3) & (frame.when == "2"), "new", frame.id % 2)
    frame["y"] = frame.y.astype("Int64").where((frame.when == "1") | has_outcomes)
    results = reviewed(tmp_path, frame, subgroups=[{"column": "g"}])
    assert value(results, "n", "2", subgroup="g", level="new") is None
    assert value(results, "psi", "2", subgroup="g") is None
    assert value(results, "psi", "1", subgroup="g") == 0
    assert value(results, "psi", "2") is not None
