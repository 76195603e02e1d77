"""What an expression may hold, and how a mistake is placed."""

import random
import time
from pathlib import Path

import pytest

from reporter.errors import InputError, suggestion
from reporter.spec.expressions import Mistake, parse
from reporter.spec.loader import spec_from_text

HEAD = """\
title: T
data: {file: cohort.csv, id: id}
outcome: {kind: binary, column: y, event: 1, no_event: 0}
models: {m: risk}
bins: {quantiles: 1}
"""


def refusal(text):
    with pytest.raises(InputError) as caught:
        spec_from_text(text.encode(), Path("spec.yaml"))
    return str(caught.value)


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("a▸.__class__", "backticks"),
        ("▸__import__('os')", "no function"),
        ("a▸[0]", "sign is missing"),
        ("exp(a)▸(b)", "sign is missing"),
        ("lambda▸: 1", "cannot stand"),
        ("a ▸if b else c", "sign is missing"),
        ("[a ▸for a in b]", "sign is missing"),
        ("▸ln(a)", "Did you mean 'log'"),
        ("▸ifelse(a, 1, 2)", "Did you mean 'where'"),
        ("1 + ▸log(a, 2)", "log(x)"),
        ("log(▸*a)", "out of place"),
        ("▸log(**a)", "out of place"),
        ("a /▸/ 2", "out of place"),
        ("größe + 2▸größe", "Write * to multiply"),
        ("age▸² + 1", "power"),
        ("a ▸= 1", "=="),
        ("a > 1 ▸& b", "'and'"),
        ("a == ▸‘x’", "straight quotes"),
        ("a == ▸'x", "Close it"),
        ("0▸,5 * a", "decimals with a point"),
        ("a▸) + (b", "closes nothing"),
        ("exp▸(a", "never closed"),
        ("a ▸+", "must follow"),
        ("a + ▸'x'", "text, where a number"),
        ("a < ▸'x'", "text, where a number"),
        ("where(a, 1, ▸'x')", "text, where a number"),
        ("a in ▸b", "square brackets"),
        ("a in [1, ▸b]", "only numbers"),
        ("▸[1, 2]", "a list stands only"),
        ("▸0 < a in [1]", "chained"),
        ("bands(a, ▸[2, 1], [0, 1, 2])", "above the one before"),
        ("bands(a, [1, 2], ▸[0, 1])", "needs 3 values"),
        ("lookup(a, ▸['x', 'X '], [0, 1])", "twice"),
        ("▸a + 1 == '(missing)'", "only a column"),
        ("▸1e999", "too large"),
    ],
)
def test_a_mistake_is_named_and_placed(marked, words):
    with pytest.raises(Mistake) as caught:
        parse(marked.replace("▸", ""), {})
    assert (words in str(caught.value), caught.value.at) == (True, marked.index("▸")), caught.value


@pytest.mark.parametrize(
    "text",
    [
        "(" * 51 + "a" + ")" * 51,
        "-" * 400 + "a",
        "not " * 400 + "a",
        "a^" * 400 + "a",
        "a+" * 501 + "a",
        "a in [" + "-" * 15_000 + "1]",
        "a in [" + "1-" * 9_000 + "1]",
        "a" * 20_001,
    ],
    ids=range(8),
)
def test_what_passes_a_limit_is_refused_quickly(text):
    start = time.process_time()
    with pytest.raises(Mistake):
        parse(text, {})
    assert time.process_time() - start < 1


def test_what_reaches_a_limit_is_read():
    assert len(parse("a+" * 500 + "a", {}).parts) == 501
    assert parse("where(a, 1, " * 45 + "a" + ")" * 45, {}).kind == "number"


def test_any_run_of_tokens_is_read_or_placed():
    pieces = (
        "a b 1 2.5 'x' `c` ( ( ) ) [ ] , , + - * ^ < == in not and min( where( bands( lookup( . \n"
    )
    rng, read = random.Random(1), 0
    for _ in range(20_000):
        text = " ".join(rng.choices(pieces.split(" "), k=rng.randint(1, 7)))
        try:
            read += bool(parse(text, {}))
        except Mistake as mistake:
            assert 0 <= mistake.at < len(text)
    assert read > 500


@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("a + 2 b", 7),
        ("|\n    a\n\n    + 2 b\n    + c", 10),
        (">-  # a note\n    a\n    + 2 b", 9),
        ("a\n    + c\n    + 2 b", 9),
        ("'(c == ''x y'')\n    + 2 b'", 8),
    ],
)
def test_a_mistake_has_its_own_line(written, line):
    message = refusal(f"{HEAD}derive:\n  risk: {written}\n")
    assert message.startswith(f"spec.yaml, line {line}: derive.risk: at character")
    assert "2 ▸b" in message


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("derive: {risk: a + Y}", "'Y' is an outcome"),
        ("derive: {risk: a, b: w}\ndesign: {weight: w}", "is the weight"),
        ("derive: {risk: id == 7}", "is the id"),
        ("derive: {risk: c == 7}\ndesign: {cluster: c}", "is the cluster"),
        ("derive: {risk: a, y: a}", "must come from the file"),
        ("derive: {risk: a, w: a}\ndesign: {weight: w}", "must come from the file"),
        ("derive: {risk: b, b: a}", "further down"),
        ("derive: {risk: Risk}", "reads itself"),
        ("derive: {risk: a, RISK: a}", "twice"),
        ("derive: {risk: \"'high'\"}", "gives text"),
        ("derive:\n  risk: `a b` + 1", "double quotes"),
        ("derive: {risk: min(a, 1)}", "needs quotes"),
        ("derive: {risk: a}\nreconcile: {risk: y}", "is an outcome"),
        ("derive: {risk: a}\nreconcile: {rsik: b}", "Did you mean 'risk'"),
        ("derive: {risk: a}\nworked_examples: [{a: 1}]", "at least one column"),
        ("derive: {risk: age}\nworked_examples: [{aeg: 1, risk: 1}]", "Did you mean 'age'"),
        ("min_cell: 11", "belongs under 'privacy'"),
    ],
)
def test_the_equations_must_fit_the_spec(more, words):
    assert words in refusal(f"{HEAD}{more}\n")


@pytest.mark.parametrize("key", ["entry", "delayed_entry", "left_truncation", "time2", "tstart"])
def test_delayed_entry_is_explained(key):
    timed = f"survival, time: t, status: y, event: 1, censored: 0, horizon: 1, unit: days, {key}: e"
    message = refusal(HEAD.replace("binary, column: y, event: 1, no_event: 0", timed))
    assert f"line 3: outcome.{key}: there is no delayed entry" in message
    assert "eligibility" in message


def test_a_key_of_another_kind_says_whose_it_is():
    message = refusal(HEAD.replace("no_event: 0", "no_event: 0, horizon: 5"))
    assert "for competing_risks or survival outcomes, and not binary" in message


def test_a_long_list_of_choices_is_cut_to_the_nearest_three():
    names = [*(f"metric_{n}" for n in range(27)), "auc", "auprc", "a_long_name"]
    assert suggestion("zzzzzau", names).endswith("30 choices are auc, auprc, a_long_name.")
    assert suggestion("AUC", names) == "Did you mean 'auc'?"
    assert suggestion("z", "pq") == "Choose from: p, q."
