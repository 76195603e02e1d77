"""The same bytes each time, whatever else the program or the machine is doing."""

from concurrent.futures import ThreadPoolExecutor, wait

import matplotlib
import pytest
from report.samples import html_of

from reporter.report.outputs import report_files


@pytest.mark.slow
def test_the_same_findings_give_the_same_bytes(built, findings):
    files, _ = report_files(findings, ["pdf", "html", "csv", "xlsx"], None)
    assert files.keys() >= {"report.html", "results.csv", "results.xlsx"}
    assert [name for name in files if files[name] != (built / name).read_bytes()] == []


@pytest.mark.slow
def test_threads_get_the_same_bytes_and_never_change_the_callers_settings(built, findings):
    own = {"axes.grid": True, "lines.marker": "x", "svg.fonttype": "path", "svg.hashsalt": "mine"}
    with matplotlib.rc_context(own), ThreadPoolExecutor(2) as pool:
        before = dict(matplotlib.rcParams.copy())
        jobs = [pool.submit(report_files, findings, ["pdf", "html"], None) for _ in range(2)]
        while wait(jobs, timeout=0.01).not_done:
            assert {name: matplotlib.rcParams[name] for name in own} == own
        assert dict(matplotlib.rcParams.copy()) == before
    for files, _ in (job.result() for job in jobs):
        assert "report.html" in files
        assert [name for name in files if files[name] != (built / name).read_bytes()] == []


def test_a_matplotlibrc_changes_nothing(built, findings, tmp_path, monkeypatch):
    (tmp_path / "matplotlibrc").write_text("axes.grid: True\nxtick.direction: in")
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path))
    assert html_of(findings) == (built / "report.html").read_bytes()


def test_without_pango_the_rest_is_written_quietly(built, findings, tmp_path, monkeypatch, capfd):
    (tmp_path / "weasyprint.py").write_text("print('noise')\nraise OSError('no libpango here')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    files, (warning,) = report_files(findings, ["pdf", "html"], None)
    assert files == {"report.html": (built / "report.html").read_bytes()}
    for words in ("Linux", "macOS", "DYLD_FALLBACK_LIBRARY_PATH", "Windows", "no libpango here"):
        assert words in warning
    assert capfd.readouterr() == ("", "")
