"""A cohort that cannot fit is refused before its cells are read."""

import subprocess
import sys
from pathlib import Path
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
    monkeypatch.setattr(memory, "_OWN_GROUPS", Path("no such file"))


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


V2 = {"memory.max": "1000000000", "memory.current": "700000000"}
V1 = {"memory.limit_in_bytes": "1000000000", "memory.usage_in_bytes": "700000000"}


@pytest.mark.parametrize(
    ("own", "folder", "files", "room"),
    [
        ("0::/", "", V2, 3),
        ("0::/pod/job", "pod", V2 | {"memory.stat": "anon 5\ninactive_file 200000000\n"}, 5),
        ("0::/", "", V2 | {"memory.max": "max"}, 160),
        ("5:cpu:/\n4:memory:/docker/abc", "memory", V1, 3),
        ("4:memory:/a", "memory/a", V1 | {"memory.stat": "total_inactive_file 100000000\n"}, 4),
    ],
)
def test_a_containers_limit_counts(monkeypatch, tmp_path, own, folder, files, room):
    with_free(monkeypatch, 16)
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (tmp_path / folder / name).write_text(text)
    (tmp_path / "own").write_text(own)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    assert memory.room_for(10**8, 1000) == room


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit")
def test_a_limit_on_address_space_counts():
    script = (
        "import psutil; from reporter.data.memory import room_for; own = psutil.Process();"
        "own.rlimit(psutil.RLIMIT_AS, (own.memory_info().vms + 250_000_000, -1));"
        "print(room_for(10**8, 9))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b"2"
