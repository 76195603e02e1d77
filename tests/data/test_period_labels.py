"""Periods are put in the order of time, or refused."""

import pickle

import pytest

from reporter.data.cohort import Cohort
from reporter.data.reading import PeriodReader
from reporter.errors import InputError

IN_ORDER = """
Nov-99, Dec-99, Jan-00
Nov-23, Dec-23, Jan-24
Nov-19, Dec-19, Jan-22
Dec-28, Jan-29, Feb-29
Dec 2023, January 2024, 2024-02
112023, 122023, 012024
112023, 122023, 12024
42023, 12024
20239, 202310, 20241
202311, 202312, 202401
202352, 202401, 202413
1123, 1223, 0124
9911, 9912, 0001
1011, 1012, 1101
2019, 2020, 2101
98, 99, 00, 01
1, 2, 10
30112023, 31122023, 31012024
11302023, 12312023, 01312024
20231130, 20231231, 20240131
301123, 311223, 310124
991130, 991231, 000131
41974, 42005, 42036
2023-W52, 2024-W01, 2024-W05, 2024-W10
2020W53, 2021W01
W52 2023, W1 2024
Week 52 2023, Week 2 2024
2023-52, 2024-05, 2024-13, 2024-14
2023 P13, 2024 P1
T4 2023, T1 2024
2023年12月, 2024年1月
FY23 Q4, FY24 Q1, FY24 Q2
Q4 FY23, Q1 FY24
Q4FY99, Q1FY00
FY68, FY69, FY99, FY00
FY99/00, FY00/01
1999/00, 2000/01, 2011/12, 2012/13
2022-2023, 2023-2024
2022-23 Q4, 2023-24 Q1
4Q99, 1Q00, 4Q23, 1Q24
99Q4, 00Q1
Q4'23, Q1'24
Q42023, Q12024
2H23, 1H24
2023m12, 2024m1, 2024m10
12/2023, 1/2024
31DEC2023, 31JAN2024
wave 2, wave 10
"""
UNORDERED = """
Mar 31, Jun 30, Sep 30, Dec 31
Jan 21, Jan 28, Feb 04
01022024, 02012024
FY2024 Q1, 2024Q2
2024-W01, 2024-02
Winter 2023, Spring 2024
2023.25, 2023.5
Nov, Dec, Jan
"""


def reader(study, labels, outcomes=None, ids=None, **data):
    rows = zip(ids or range(len(labels)), labels, strict=True)
    study.write("id,q,p,y\n" + "".join(f"{key},{label},.1,0\n" for key, label in rows))
    spec = study.spec(periods={"column": "q"}, data={"id": "id"} | data)
    return PeriodReader(spec, None, outcomes and study.write(outcomes, "o.csv"), is_blind=False)


@pytest.mark.parametrize("line", IN_ORDER.strip().splitlines())
def test_order(study, line):
    labels = line.split(", ")
    assert reader(study, labels[::-1]).periods == labels


@pytest.mark.parametrize("line", UNORDERED.strip().splitlines())
def test_no_order(study, line):
    with pytest.raises(InputError, match=r"have no order|write the periods"):
        reader(study, line.split(", "))


def test_the_spec_says_whether_the_day_comes_first(study):
    labels = ["01022024", "02012024"]
    assert reader(study, labels, dates="month_first").periods == labels
    assert reader(study, labels, dates="day_first").periods == labels[::-1]


@pytest.mark.parametrize("mark", ["NULL", "\\N", "NA"])
def test_a_null_is_no_period(study, mark):
    with pytest.raises(InputError, match="the period 'q' is missing in 1 row"):
        reader(study, ["2024Q1", mark])


def test_outcomes_join_by_id_alone(study):
    opened = reader(study, ["1", "1", "2", "3"], "id,y\n2,1\n1,1\n0,0\n")
    for each in (opened, pickle.loads(pickle.dumps(opened))):
        first, second, third = map(each.cohort, each.periods)
        assert (first.status.tolist(), second.status.tolist()) == ([0, 1], [1])
        assert not isinstance(third, Cohort)


def test_an_id_in_two_periods_needs_the_period_column(study):
    with pytest.raises(InputError, match=r"no column is called 'q'.*several periods"):
        reader(study, ["1", "2"], "id,y\n7,1\n", ids=[7, 7])
