"""However a command ends, no worker outlives it, and status 1 means only that a check failed."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import reporter
from reporter.files import write_files

BUILD = [sys.executable, "-m", "reporter", "build", "spec.yaml", "--exploratory"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's signals or limits")


def within(seconds, holds):
    end = time.monotonic() + seconds
    while not (found := holds()) and time.monotonic() < end:
        time.sleep(0.05)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def capped(megabytes, *command):
    script = f'ulimit -v {megabytes * 1024} && exec "$@"'
    return ["sh", "-c", script, "sh", *command]


@on_linux
@pytest.mark.parametrize("prefix", [[], capped(8000)], ids=["free", "capped"])
def test_sigterm_leaves_no_worker_and_no_file(study, prefix):
    (scratch := study.folder / "scratch").mkdir()
    settings = os.environ | {"TMPDIR": str(scratch)}
    build = psutil.Popen([*prefix, *BUILD], env=settings, stderr=subprocess.PIPE)
    assert within(60, lambda: len(build.children(recursive=True)) > bool(prefix))
    time.sleep(0.2)
    workers = build.children(recursive=True)
    build.terminate()
    assert b"Traceback" not in build.communicate()[1]
    assert build.returncode == 143
    assert within(10, lambda: all(map(has_ended, workers)))
    assert [*scratch.iterdir(), *study.folder.glob("report/*")] == []


@on_linux
def test_a_busy_worker_ends_when_its_caller_is_killed(study):
    (study.folder / "busy.py").write_text(
        "import time\nfrom reporter.report.render.worker import serve\n"
        "def answers():\n    yield 'ready'\n    time.sleep(60)\nserve(answers)\n"
    )
    caller = """if True:
        from reporter.report.render.worker import started
        with started("busy") as worker:
            print(worker.receive(), flush=True)
            worker.receive()
    """
    (scratch := study.folder / "scratch").mkdir()
    settings = os.environ | {"TMPDIR": str(scratch), "PYTHONPATH": str(study.folder)}
    with psutil.Popen([sys.executable, "-c", caller], env=settings, stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"ready\n"
        (worker,) = run.children()
        run.kill()
    assert within(10, lambda: has_ended(worker))
    assert list(scratch.iterdir()) == []


@on_linux
def test_sigterm_waits_until_the_files_are_in_place(tmp_path, monkeypatch):
    write_files(tmp_path, {"a": b"old", "b": b"old"})
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *a: (signal.raise_signal(15), replace(*a)))
    handler = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with pytest.raises(SystemExit):
            write_files(tmp_path, {"a": b"new", "b": b"new"})
    finally:
        signal.signal(signal.SIGTERM, handler)
    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == {"a": b"new", "b": b"new"}


@on_linux
@pytest.mark.parametrize("megabytes", [60, 300])
def test_too_low_a_memory_cap_is_explained(study, megabytes):
    done = subprocess.run(capped(megabytes, *BUILD), capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: Out of memory under the limit of {megabytes} MB")


@on_linux
@pytest.mark.parametrize("end", ["os._exit(1)", "os.kill(os.getpid(), 9)", "__import__('absent')"])
def test_a_library_that_dies_under_a_cap_is_no_failed_criterion(study, end):
    script = f"import os, reporter.cli; reporter.load_spec = lambda _: {end}; reporter.cli.main()"
    command = capped(8000, sys.executable, "-c", script, "lock", "spec.yaml")
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.startswith("Error: Out of memory")


@on_linux
def test_a_failed_criterion_keeps_its_status_under_a_cap(study):
    done = subprocess.run(capped(8000, *BUILD, "--format", "json", "--strict"), capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"Not every criterion is shown to be met.\n")


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [(ZeroDivisionError, 3, "a fault in reporter"), (MemoryError, 2, "memory"), (EOFError, 2, "")],
)
def test_an_unexpected_exception_is_no_failed_criterion(study, monkeypatch, fault, status, words):
    def fail(*_):
        raise fault

    monkeypatch.setattr(reporter, "load_spec", fail)
    assert words in study.build(status=status)
