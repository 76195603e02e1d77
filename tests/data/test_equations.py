"""Derived columns: their values, their faults, their hashes and their stored twins."""

import math
import random

import numpy as np
import pandas as pd
import pytest

from reporter.data.equations import evaluating
from reporter.data.equations.examples import check_examples
from reporter.data.reading import read_cohort, read_predictions
from reporter.errors import InputError
from reporter.spec.equations import Equations
from reporter.spec.model import Spec
from tests.helpers import settings, stacked


def spec_of(derive, kind="numeric", **more):
    derive = derive if isinstance(derive, dict) else {"p": derive}
    more = {"data": {"id": "id"}} | more
    return Spec.model_validate(settings(kind, derive=derive, **more))


def read(derive, columns, **more):
    frame = pd.DataFrame(columns)
    return read_predictions(spec_of(derive, **more), frame.assign(id=range(len(frame))))


def values(derive, columns, **more):
    return next(iter(read(derive, columns, **more).values.values())).tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-x ^ 2", [-4, -9]),
        ("-2 ^ 2 + 2 ^ -1 + x", [-1.5, -0.5]),
        ("x ^ 3 ** 2", [512, 19683]),
        ("12 / x / 2 - 1 - 1", [1, 0]),
        ("(x − 1) × 3 ÷ 2 + (x ≥ 3)", [1.5, 4]),
        ("2 < x <= 3", [0, 1]),
        ("not x == 2 or x > 5 and 0", [0, 1]),
        ("class + log + log(1) + `my col` + `in` + None + größe + आयु", [7, 14]),
        ("X + 007", [9, 10]),
        ("(g == ' TAMOXIFEN') + 2 * (g not in ['none'])", [3, 0]),
        ("(g == h) + 2 * (x == class + 1)", [3, 2]),
        ("flag + 2 * word + 4 * (flag == TRUE)", [5, 2]),
        ("bands(x, [2, 3], [-1, 0, 1])", [0, 1]),
        ("bands(0.7 + x / 20, [0.8], [0, 1]) + (0.1 + x / 10 == 0.3)", [2, 1]),
        ("lookup(x, [3, 2], [10, 20]) + lookup(stage, [1, '2a'], [1, 2])", [21, 12]),
        ("lookup(bands(x, [3], ['low', 'high']), ['High', 'low'], [1, 2])", [2, 1]),
        ("where(x > 2, g, 'other') == 'none'", [0, 1]),
        ("where(x > 2, gap, 1) + where(x > 2, log(x - 2), 0)", [1, 5]),
        ("where(gap == '(missing)', -1, gap) + lookup(gap, ['(missing)', 5], [10, 20])", [9, 25]),
        ("min(x, 2.5, 9) + max(x, 2.5) + abs(-1) + sqrt(4) + log10(100)", [9.5, 10.5]),
        ("expit(logit(1 / x)) * x + expit(-1000)", [1, 1]),
        ("0.25", [0.25, 0.25]),
    ],
)
def test_values_by_hand(text, expected):
    columns = dict.fromkeys(["class", "log", "my col", "in", "None", "größe", "आयु"], (1, 2))
    columns |= {"x": [2, 3], "g": ["Tamoxifen", "none"], "h": ["tamoxifen", "x"], "gap": [None, 5]}
    columns |= {"flag": [True, False], "word": ["FALSE", "TRUE"], "stage": ["1", "2A"]}
    assert values(text, columns) == expected


class Missing(Exception):
    pass


def _power(a, b):
    if a == 0 and b < 0:
        raise ArithmeticError
    return math.pow(a, b)


_BINARY = {  # with how tightly each binds
    "or": (1, lambda a, b: bool(a) or bool(b)),
    "and": (2, lambda a, b: bool(a) and bool(b)),
    "<": (4, lambda a, b: a < b),
    ">=": (4, lambda a, b: a >= b),
    "!=": (4, lambda a, b: a != b),
    "+": (5, lambda a, b: a + b),
    "-": (5, lambda a, b: a - b),
    "*": (6, lambda a, b: a * b),
    "/": (6, lambda a, b: a / b),
    "^": (8, _power),
}
_UNARY = {"exp": math.exp, "log": math.log, "sqrt": math.sqrt, "abs": abs}
_UNARY |= {"expit": lambda x: 0.5 + math.tanh(x / 2) / 2}


def _grown(rng, depth):
    """Give a random expression with the fewest brackets, how tightly it binds, and its meaning."""

    def part(least=0):
        text, binds, meaning = _grown(rng, depth - 1)
        return f"({text})" if binds < least else text, meaning

    def cell(row, name):
        if row[name] is None:
            raise Missing
        return row[name]

    form = rng.choice("ncccti" if depth == 0 else "bbbbbb-!fmwl")
    if form == "n":
        number = rng.choice([0, 1, 2, 0.5, 3.25])
        return str(number), 9, lambda row: number
    if form == "c":
        name = rng.choice("abc")
        return name, 9, lambda row: cell(row, name)
    if form == "t":
        return "lookup(g, ['u', 'v'], [-2, 4])", 9, lambda row: {"u": -2, "v": 4}[cell(row, "g")]
    if form == "i":
        return "a in [-1, 2]", 4, lambda row: cell(row, "a") in (-1, 2)
    if form == "b":
        binds, does = _BINARY[sign := rng.choice(list(_BINARY))]
        (x, f), (y, g) = part(binds + (binds in (4, 8))), part(7 if sign == "^" else binds + 1)

        def meaning(row):
            left, right = f(row), g(row)
            if binds == 4 and left != right and math.isclose(left, right, rel_tol=1e-9):
                raise ArithmeticError  # too near to call
            return does(left, right)

        return f"{x} {sign} {y}", binds, meaning
    if form in "-!":
        x, f = part(7 if form == "-" else 3)
        return (f"-{x}", 7, lambda r: -f(r)) if form == "-" else (f"not {x}", 3, lambda r: not f(r))
    (x, f), (y, g), (z, h) = part(), part(), part()
    if form == "f":
        name = rng.choice(list(_UNARY))
        return f"{name}({x})", 9, lambda row: _UNARY[name](f(row))
    if form == "m":
        return f"min({x}, max({y}, {z}))", 9, lambda row: min(f(row), max(g(row), h(row)))
    if form == "w":
        return f"where({x}, {y}, {z})", 9, lambda row: g(row) if f(row) else h(row)
    return f"bands({x}, [-7, 7], [5, 6, 7])", 9, lambda r: 5 + (f(r) >= -7) + (f(r) >= 7)


class Rows:
    def __init__(self, rows):
        self.rows, self.size = rows, len(rows)

    def read(self, name, kind):
        cells = [row[name] for row in self.rows]
        missing = np.array([cell is None for cell in cells])
        if name == "g":
            codes = np.array([["u", "v", None].index(cell) for cell in cells])
            return evaluating.Factor(("u", "v", "(missing)"), codes), missing
        return np.array(cells, float), missing


def test_random_expressions_agree_with_plain_python_row_by_row():
    rng, seen = random.Random(7), {"value": 0, "missing": 0}
    cells = [None, -1, -1, 0, 0.5, 0.5, 1, 2, 2, 3, 3, 1.75]
    rows = [{n: rng.choice(cells) for n in "abc"} for _ in range(25)]
    inputs = Rows([row | {"g": rng.choice([*"uvuvuv", None])} for row in rows])
    for _ in range(1500):
        text, _, meaning = _grown(rng, rng.randint(1, 4))
        found = evaluating.evaluate(Equations({"p": text}), ["p"], inputs)["p"]
        for row, value, is_faulty in zip(inputs.rows, found.values, found.faulty, strict=True):
            try:
                expected = float(meaning(row))
            except Missing:
                assert np.isnan(value) and not is_faulty, (text, row)
                seen["missing"] += 1
            except (ArithmeticError, ValueError):  # Python stops where floats go on through ∞
                continue
            else:
                if abs(expected) < 1e100:
                    assert value == pytest.approx(expected, rel=1e-9, abs=1e-12), (text, row)
                    seen["value"] += 1
    assert seen["value"] > 15_000 and seen["missing"] > 5_000


@pytest.mark.parametrize(
    "text", ["1 / x", "log(x)", "sqrt(x - 1) > 0", "(0 / x) ^ 0", "bands(0 / x, [1], [1, 2])"]
)
def test_an_undefined_result_is_refused_even_if_missing_rows_are_excluded(text):
    with pytest.raises(InputError, match=r"(?s)'p' is infinite or undefined in 1 row.*id 1\): '0'"):
        read(text, {"x": [1, 0, None]}, missing="exclude")


def test_a_key_that_a_lookup_lacks_is_refused_once_and_only_where_it_is_needed():
    derive = {"q": "lookup(g, ['a'], [1])", "p": "q + 1"}
    with pytest.raises(InputError, match=r"lacks the key in 1 row.*\n.*id 1\): 'b'$"):
        read(derive, {"g": list("ab")})
    assert values("where(g == 'b', 5, lookup(g, ['a'], [1]))", {"g": list("ab")}) == [1, 5]


def test_a_missing_input_is_named_counted_or_left_out():
    derive, columns = {"q": "a + (g == 'x')", "p": "2 * q"}, {"a": [1, None, 3, 4]}
    columns["g"] = ["x", "x", "NA", "none"]
    with pytest.raises(InputError, match=r"(?s)'a' is missing in 1 row.*'g' is missing in 1 row"):
        read(derive, columns)
    rows = read(derive, columns, missing="exclude").accounting
    assert (rows.excluded, rows.missing) == ({"Missing prediction": 2}, (("a", 1, 4), ("g", 1, 4)))
    assert values("g == 'NA'", columns) == [0, 0, 1, 0]


def test_a_gap_that_leaves_eligibility_open_is_counted():
    rules = [{"column": "p", "at_most": 5}]
    rows = read("a + b", {"a": [1, None, 9], "b": 1}, eligibility=rules, missing="exclude")
    assert rows.accounting.missing == (("a", 1, 2), ("b", 0, 2))


def test_a_word_among_numbers_is_refused_as_such():
    with pytest.raises(InputError, match=r"'x' is not a number in 1 row.*\n.*'two'$"):
        read("x + 1", {"x": ["1", "two"]}, missing="exclude")


def test_ineligible_rows_are_not_checked_and_a_rule_may_use_a_derived_column():
    derive = {"bmi": "kg / m ^ 2", "p": "log(bmi - 20)"}
    columns = {"kg": [84, 60, 80, "?", 81], "m": [2, 2, 0, 2, 1.8], "use": list("yynny")}
    rules = [{"column": "BMI", "at_least": 21}, {"column": "use", "one_of": "y"}]
    assert values(derive, columns, eligibility=rules) == pytest.approx([0, math.log(5)])
    for rule in (rules[0], {"column": "bmi", "one_of": "21"}):
        with pytest.raises(InputError, match="'bmi' is infinite or undefined in 1 row"):
            read(
                derive, columns | {"kg": [84, 60, 80, 1, 81]}, eligibility=[rule], missing="exclude"
            )


def test_a_text_that_no_row_received_has_is_unused():
    text, rule = "(g == 'a') + (g in ['b', 'typo'])", {"column": "g", "one_of": "a"}
    rows = read(text, {"g": list("ab")}, eligibility=[rule]).accounting
    assert rows.unused_values == (("g", "typo"),)


def test_a_derived_name_that_the_file_has_is_refused():
    with pytest.raises(InputError, match=r"derive\.p: .* also has a column of this name"):
        read("x", {"x": [1], "P": [2]})


def test_equal_scores_tie_however_they_were_added():
    assert len(set(values("a + b", {"a": [0.1, 0.3], "b": [0.2, 0]}))) == 1


def test_derived_risks_in_percent():
    more = {"kind": "binary", "data": {"id": "id", "risks": "percent"}}
    columns = {"s": [99.5, 60], "stored": ["0.5%", "40%"]}
    found = read("100 - s", columns, reconcile={"p": "stored"}, **more)
    assert next(iter(found.values.values())).tolist() == [0.005, 0.4]
    assert found.accounting.reconciled[0].differing == 0
    with pytest.raises(InputError, match="Multiply it by 100"):
        read("1 - s / 100", columns, **more)
    assert read("s", columns, **more).digests["p"] != read("s", columns).digests["p"]


@pytest.mark.parametrize("data", [{"id": "id"}, {}])
def test_hashes_and_values_follow_the_inputs_and_not_the_file_or_the_machine(
    tmp_path, monkeypatch, data
):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"id": range(60), "x": rng.normal(size=60).round(3), "y": 1.0})
    frame = frame.assign(g=rng.choice(["a", "b"], 60), n=rng.integers(1, 4, 60))
    derive = {"p": "exp(x) + (g == 'a') + lookup(n, [1, 2, 3], [0, 1, 5])"}
    derive["band"] = "bands(p, [3], ['low', 'high'])"
    spec = spec_of(derive, data=data, subgroups=[{"column": "band"}])
    plain, shuffled = read_cohort(spec, frame), frame.sample(frac=1, random_state=1)
    shuffled.to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False)
    shuffled.to_parquet(tmp_path / "a.parquet")
    shuffled.to_excel(tmp_path / "a.xlsx", index=False)
    shuffled.to_stata(tmp_path / "a.dta", write_index=False)
    monkeypatch.setitem(evaluating._FUNCTIONS, "exp", lambda x: np.nextafter(np.exp(x), 9))
    for path in tmp_path.iterdir():
        other = read_cohort(spec, path).predictions
        assert other.digests == plain.predictions.digests, path
        np.testing.assert_array_equal(*other.values.values(), *plain.predictions.values.values())
    edited = read_predictions(spec, frame.assign(x=frame.x.where(frame.id > 0, 9))).digests
    assert edited["x"] != plain.predictions.digests["x"]


@pytest.mark.parametrize(
    ("example", "fault"),
    [
        ({"x": "1", "p": "0.33"}, None),
        ({"x": "1", "p": "33.3%", "g": "LOW"}, None),
        ({"x": 1.5, "p": 0.5}, None),
        ({"x": "0.375", "p": "0.13"}, None),
        ({"x": "1", "p": "0.330"}, "says 0.330, but the equations give 0.333333333333"),
        ({"x": "1", "p": "0.34"}, "says 0.34"),
        ({"x": "1", "g": "high"}, "give low"),
        ({"x": "9", "p": "3"}, "needs a usable value of 'z'"),
        ({"x": "9", "z": "0", "p": "3"}, "no finite result"),
    ],
)
def test_a_worked_example_must_hold_to_its_last_digit(example, fault):
    derive = {"p": "where(x < 5, x / 3, 1 / z)", "g": "bands(p, [0.5], ['low', 'high'])"}
    spec = spec_of(derive, worked_examples=[example])
    if fault is None:
        assert check_examples(spec) is None
    else:
        with pytest.raises(InputError, match=fault):
            check_examples(spec)


@pytest.mark.parametrize(
    "written",
    [
        lambda x: x,
        lambda x: x.round(4),
        lambda x: x.astype(np.float32),
        lambda x: x.astype(np.float32).astype(float),
        lambda x: np.array([f"{each:.4g}" for each in x]),
    ],
)
def test_rounding_explains_a_gap_and_nothing_more(written):
    x = np.random.default_rng(1).uniform(-7, -0.1, 500)
    off = np.exp(x) + np.where(np.arange(500) < 3, 2e-4, 0)
    for stored, differing in ((np.exp(x), 0), (off, 3)):
        rows = read("exp(x)", {"x": x, "s": written(stored)}, reconcile={"p": "s"}).accounting
        assert rows.reconciled[0][2:4] == (500, differing)
        assert len(rows.differing_rows) == differing


def test_points_and_grades_are_reconciled():
    derive = {"p": "x", "g": "bands(x, [600], ['B', 'A'])"}
    columns = {"x": [520, 611, 700, 590], "s": [520, 610, 700, None], "t": ["b", "A", "B", "B"]}
    found = read(derive, columns, reconcile={"p": "s", "g": "t"}).accounting.reconciled
    assert found == (("p", "s", 3, 1, 1, 0), ("g", "t", 4, 1, None, None))


def test_under_imputation_gaps_are_counted_in_the_unimputed_copy():
    original = pd.DataFrame({"a": [1, None, None, 4], "g": ["x", "NA", "z", "z"], "y": 1.0})
    copies = [original.fillna(n).replace("NA", "x").assign(s=[1, 7, 7, 4]) for n in (7, 8)]
    frame = pd.concat([original.assign(imp=0, id=range(4)), stacked(copies)])
    more = {"design": {"imputation": "imp"}, "subgroups": [{"column": "g"}], "describe": ["p"]}
    spec = spec_of("a", reconcile={"p": "s"}, **more)
    cohort = read_cohort(spec, frame)
    assert next(iter(cohort.predictions.values.values())).tolist() == [1, 7, 7, 4, 1, 8, 8, 4]
    assert cohort.accounting.missing == (("a", 2, 4), ("p", 2, 4), ("g", 1, 4))
    assert cohort.accounting.reconciled[0][2:5] == (4, 2, 1)
    assert cohort.described["p"].imputed.analysed.codes.tolist() == [0, 1, 1, 0]
    assert read_cohort(spec, frame[frame.imp > 0]).accounting.missing == ()


def test_cases_that_stand_only_in_the_unimputed_copy_with_outcomes_apart():
    frame = {"id": [1, 2, 3, 2, 2], "_mi_m": [0, 0, 0, 1, 2], "a": [1, None, 30, 5, 6]}
    more = {"design": {"imputation": "_mi_m"}, "eligibility": [{"column": "p", "at_most": 20}]}
    outcomes = pd.DataFrame({"id": [3, 2, 1], "y": [9, 8, 7]})
    cohort = read_cohort(spec_of("2 * a", **more), pd.DataFrame(frame), outcomes)
    assert next(iter(cohort.predictions.values.values())).tolist() == [2, 10, 2, 12]
    assert cohort.accounting.missing == (("a", 1, 2), ("p", 1, 2))
    assert [each.amount.tolist() for each in cohort.left_out.values()] == [[9]]


def test_each_horizon_and_event_may_have_an_equation():
    derive = {f"{e}_{t}": f"x * {t} / {n}" for e, n in (("a", 10), ("b", 20)) for t in (1, 5)}
    more = {
        "models": {"p": {"a": "a_{horizon}", "b": "b_{horizon}"}},
        "outcome": {"horizon": [1, 5]},
    }
    found = read(derive, {"x": [1]}, kind="competing_risks", **more).values
    assert {t: v.item() for (_, t), v in found.items()} == {
        ("a", 1): 0.1,
        ("a", 5): 0.5,
        ("b", 1): 0.05,
        ("b", 5): 0.25,
    }
