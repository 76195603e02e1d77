from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from data.tables import BY_G, DATED, SURVIVAL, fingerprint, levels, numbered

ID = {"id": "id"}


def timed(*cells):
    return numbered("p;t;y", *(f"0.1;{cell};1" for cell in cells), separator=";")


def dated(*spans, status=1):
    return numbered("p,from,to,y", *(f"0.1,{start},{end},{status}" for start, end in spans))


@pytest.mark.parametrize(
    ("cells", "unit", "times"),
    [
        (["12 days", "1 day", "0.1 Days", "7"], "days", [12, 1, 0.1, 7]),
        (["2 days 12:00:00", "1 day, 6:00:00", "18:00:00"], "days", [2.5, 1.25, 0.75]),
        (["14 days", "3 weeks", "84 hours", "0"], "weeks", [2, 3, 0.5, 0]),
        (["1,5 years", "6 months", "1461d"], "Years", [1.5, 0.5, 4]),
        (["90 mins", "7200 secs"], "hours", [1.5, 2]),
        (["NaT", "NA days", "", "3 days"], "days", [3]),
    ],
)
def test_written_durations(study, cells, unit, times):
    cohort = study.read(
        timed(*cells), data=ID, outcome=SURVIVAL | {"unit": unit}, missing="exclude"
    )
    assert cohort.time.tolist() == times


@pytest.mark.parametrize(
    ("cells", "unit", "message"),
    [
        (["12 days"], "cycles", "cannot be converted to 'cycles'"),
        (["12 days", "3"], "weeks", "has units, but lacks one"),
        (["2 days", "5 m"], "days", "line 3: '5 m'"),
        (["2 days", "1 year 2 months"], "days", "is not a number"),
        (["12:00:00"], "days", "is not a number"),
        (["-1 days +23:00:00"], "days", "is negative"),
    ],
)
def test_doubtful_durations_are_refused(study, cells, unit, message):
    keys = {"outcome": SURVIVAL | {"unit": unit}, "missing": "exclude"}
    assert message in study.refusal(timed(*cells), **keys)


def test_a_doubtful_mark_in_a_duration_is_refused(study):
    assert "'data.decimal'" in study.refusal("p;t;y\n1;1,200 days;1\n", outcome=SURVIVAL)


def test_stored_durations(study):
    spans = pd.to_timedelta([14, 3.5, None], unit="D")
    table = pd.DataFrame({"id": [1, 2, 3], "p": 0.1, "t": spans, "y": 1})
    table.to_parquet(study.folder / "t.parquet")
    table.to_feather(study.folder / "t.arrow")
    table.to_csv(study.folder / "t.csv", index=False)
    keys = {"data": ID, "outcome": SURVIVAL | {"unit": "weeks"}, "missing": "exclude"}
    expected = fingerprint(study.read(timed(2, 0.5, ""), **keys))
    for source in (table, table.astype(object), pl.from_pandas(table), *study.folder.glob("t.*")):
        cohort = study.read(source, **keys)
        assert (cohort.time.tolist(), fingerprint(cohort)) == ([2, 0.5], expected)


@pytest.mark.parametrize("form", ["frame", "text", "end in UTC", "start with no zone"])
@pytest.mark.parametrize("zone", ["Europe/Berlin", "Europe/London", "America/New_York"])
def test_days_are_calendar_days_across_a_change_of_clock(study, zone, form):
    starts = pd.to_datetime(["2025-03-05", "2025-10-15", "2025-06-01"])
    ends = starts + pd.Timedelta(days=30)
    table = pd.DataFrame({"p": 0.1, "from": starts.tz_localize(zone), "to": ends.tz_localize(zone)})
    table["y"] = 1
    if form == "end in UTC":
        table["to"] = table["to"].dt.tz_convert("UTC")
    if form == "start with no zone":
        table["from"] = starts
    source = table.to_csv(index=False) if form == "text" else table
    assert study.read(source, outcome=DATED).time.tolist() == [30, 30, 30]


@pytest.mark.parametrize(
    ("start", "end", "days"),
    [
        ("2025-10-26T02:45+02:00", "2025-10-26T02:30+01:00", 0.75 / 24),
        ("2025-01-01T00:00+01:00", "2025-01-30T23:00Z", 30),
        ("2025-01-01", "2025-01-01T00:00+01:00", 0),
    ],
)
def test_what_is_no_change_of_calendar_day(study, start, end, days):
    assert study.read(dated((start, end)), outcome=DATED).time.tolist() == [days]


def test_near_ties_are_merged_as_in_r(study):
    # survival::aeqSurv(Surv(t, rep(1, 7)))[, 1] gives the same.
    times = [0.1 + 0.2, 0.3, 2, 2 + 2e-8, 2 + 4e-8, 2 + 1e-6, 9]
    cohort = study.read(timed(*times), data=ID, outcome=SURVIVAL)
    assert cohort.times_for(5).tolist() == [0.3, 0.3, 2, 2, 2, 2 + 1e-6, 9]
    assert cohort.time.tolist() == times


def test_a_time_a_rounding_error_from_the_horizon_is_the_horizon(study):
    times = [64.1 - 59.1, 5 + 1e-14, 4.9999, 1e12]
    assert times[0] < 5
    cohort = study.read(timed(*times), data=ID, outcome=SURVIVAL)
    assert cohort.times_for(5).tolist()[:2] == [5, 5]
    cohort = study.read(timed(4, 4.999, 1e12), data=ID, outcome=SURVIVAL)
    assert cohort.times_for(5).tolist() == [4, 4.999, 1e12]


def test_times_with_no_near_ties_are_left_alone(study):
    cohort = study.read(timed(1, 1, 5, 0, 7.25), outcome=SURVIVAL)
    assert cohort.times_for(5) is cohort.time


@pytest.mark.parametrize(
    ("unit", "horizon", "months"),
    [("years", 1, 12), ("years", 5, 60), ("years", 0.5, 6), ("months", 1, 1), ("months", 2, 2)],
)
def test_the_horizon_falls_on_the_anniversary(study, unit, horizon, months):
    starts = pd.date_range("2023-01-01", "2024-12-31").repeat(5)
    days_late = np.tile([-40 * (months > 1), -1, 0, 1, 40], len(starts) // 5)
    ends = starts + pd.DateOffset(months=months) + pd.to_timedelta(days_late, unit="D")
    table = pd.DataFrame({"id": range(len(starts)), "p": 0.1, "from": starts, "to": ends, "y": 0})
    outcome = DATED | {"unit": unit, "horizon": horizon}
    times = study.read(table[::-1], data=ID, outcome=outcome).times_for(horizon)
    np.testing.assert_array_equal(np.sign(times - horizon), np.sign(days_late))
    elapsed = (ends - starts).days / {"years": 365.25, "months": 30.4375}[unit]
    far = np.abs(days_late) == 40
    np.testing.assert_array_equal(times[far], elapsed[far])


def test_part_of_a_month_has_no_anniversary(study):
    cohort = study.read(dated(("2025-01-01", "2025-02-16")), outcome=DATED | {"unit": "months"})
    assert cohort.times_for(1.5).tolist() == [46 / 30.4375]


def test_serial_days_have_anniversaries_only_if_they_are_a_spreadsheets(study):
    outcome = DATED | {"unit": "years"}
    assert study.read(dated((45658, 46023)), outcome=outcome).times_for(1) == 1
    assert study.read(dated((23742, 24107)), outcome=outcome).times_for(1) == 365 / 365.25


def test_refusing_censoring_uses_the_same_times(study):
    outcome = DATED | {"unit": "years", "horizon": 1, "censoring": "refuse"}
    followed, short = ("2025-02-03", "2026-02-03"), ("2023-06-01", "2024-05-31")
    assert study.read(dated(followed, status=0), outcome=outcome).times_for(1) == 1
    assert "horizon (1 years) in 1 row" in study.refusal(
        dated(followed, short, status=0), outcome=outcome
    )
    table = f"p,t,y\n0.1,{64.1 - 59.1},0\n"
    assert study.read(table, outcome=SURVIVAL | {"censoring": "refuse"}).times_for(5) == 5


def test_rows_that_differ_only_in_their_dates_have_one_order(study):
    rows = ["0.1,2025-01-01,2026-01-01,0\n", "0.1,2024-01-01,2024-12-31,0\n"]
    outcome = DATED | {"unit": "years"}
    one, two = (
        study.read("p,from,to,y\n" + "".join(r), outcome=outcome) for r in (rows, rows[::-1])
    )
    assert one.times_for(1).tolist() == two.times_for(1).tolist() == [365 / 365.25, 1]


WRITERS = {"dta": pyreadstat.write_dta, "xpt": pyreadstat.write_xport, "sav": pyreadstat.write_sav}
DAYS = (date(2024, 1, 1) - date(1960, 1, 1)).days
SPSS = (date(2024, 1, 1) - date(1582, 10, 14)) / timedelta(seconds=1)


def formatted(study, suffix, display, **columns):
    path, table = study.folder / f"t.{suffix}", pd.DataFrame({"p": 0.1, "y": 1} | columns)
    WRITERS[suffix](table, path, variable_format=dict.fromkeys(columns, display))
    return path


@pytest.mark.parametrize(
    ("suffix", "display", "start", "length"),
    [
        ("dta", "%tdDD/NN/CCYY", DAYS, 366),
        ("dta", "%-td", DAYS, 366),
        ("dta", "%tcCCYY-NN-DD_HH:MM", DAYS * 86_400_000, 366 * 86_400_000),
        ("dta", "%tw", 64 * 52, 52),
        ("dta", "%tmMon_CCYY", 64 * 12, 12),
        ("dta", "%tq", 64 * 4, 4),
        ("dta", "%th", 64 * 2, 2),
        ("xpt", "WORDDATE18.", DAYS, 366),
        ("xpt", "MONYY7.", DAYS, 366),
        ("xpt", "NLDATE20.", DAYS, 366),
        ("xpt", "E8601DZ25.", DAYS * 86_400, 366 * 86_400),
        ("xpt", "DTDATE9.", DAYS * 86_400, 366 * 86_400),
        ("sav", "MOYR8", SPSS, 366 * 86_400),
    ],
)
def test_the_date_formats_of_sas_stata_and_spss(study, suffix, display, start, length):
    path = formatted(study, suffix, display, a=[start, np.nan], b=[start + length] * 2)
    outcome = DATED | {"start": "a", "end": "b", "unit": "years"}
    cohort = study.read(path, outcome=outcome, missing="exclude")
    assert (cohort.time.tolist(), cohort.times_for(1).tolist()) == ([366 / 365.25], [1])
    assert cohort.calendar.start.astype(str).tolist() == ["2024-01-01T00:00:00"]


@pytest.mark.parametrize(
    ("display", "stored", "level"),
    [
        ("%tm", 768, "2024m1"),
        ("%tm", -1, "1959m12"),
        ("%tq", 259, "2024q4"),
        ("%th", 129, "2024h2"),
        ("%tw", 3379, "2024w52"),
        ("%ty", 2024, "2024"),
        ("%tdMon_dd", DAYS, "2024-01-01"),
    ],
)
def test_stata_periods_as_levels(study, display, stored, level):
    path = formatted(study, "dta", display, g=[stored, np.nan])
    assert sorted(levels(study.read(path, subgroups=BY_G))) == ["(missing)", level]
    rules = [{"column": "g", "at_least": stored}]
    assert study.read(path, eligibility=rules, missing="exclude").accounting.analysed == 1


def test_entry_is_the_start_date_in_days_whatever_the_unit(study):
    spans = ("1970-01-11", "1970-03-01"), ("1971-01-01", "1971-02-01")
    for unit in ("days", "years"):
        cohort = study.read(dated(*spans), data=ID, outcome=DATED | {"unit": unit})
        assert cohort.entry.tolist() == [10, 365]
