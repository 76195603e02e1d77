"""A cohort that cannot fit is refused before its cells are read."""

from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from helpers import settings

from reporter.data import memory
from reporter.data.reading import read_cohort
from reporter.errors import InputError
from reporter.spec.model import Spec

SPEC = Spec.model_validate(settings("competing_risks", models=("p", "q")))


def with_free(monkeypatch, gigabytes):
    monkeypatch.setattr(
        psutil, "virtual_memory", lambda: SimpleNamespace(available=gigabytes * 1e9)
    )


def test_a_hundred_million_rows_are_refused_in_sixteen_gigabytes(monkeypatch):
    with_free(monkeypatch, 16)
    need = memory.bytes_to_read(SPEC, 10**8) + memory.bytes_to_analyse(SPEC, 10**8)
    with pytest.raises(
        InputError, match=r"100,000,000 rows need about \d\d\.\d GB .* 16\.0 GB are"
    ):
        memory.require_memory("big.parquet", 10**8, need)


def test_the_refusal_comes_before_any_fault_in_a_cell(monkeypatch):
    with_free(monkeypatch, 1e-6)
    monkeypatch.setattr(memory, "_ALWAYS_AT_HAND", 0)
    frame = pd.DataFrame({"p": ["not a risk"] * 100, "q": 0.1, "time": 1, "status": 1})
    with pytest.raises(InputError, match="100 rows need about"):
        read_cohort(SPEC, frame)


def test_fewer_workers_run_where_memory_is_short(monkeypatch):
    with_free(monkeypatch, 5)
    assert [memory.room_for(int(need * 1e9), 4) for need in (0.1, 2, 4, 6)] == [4, 2, 1, 0]
