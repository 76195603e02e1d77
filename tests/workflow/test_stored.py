"""What users stored with an earlier release still opens. These folders are never regenerated."""

import shutil
from pathlib import Path

import pytest

import reporter


@pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name
)
def test_a_stored_study_verifies_and_builds(stored, tmp_path):
    study = shutil.copytree(stored, tmp_path / "study")
    assert reporter.verify(study / "report", study / "cohort.csv").faults == []
    results = reporter.analyse(study / "spec.yaml")
    assert results.status == "amended_after_outcomes"
    assert results.lock.to_bytes() == (stored / "spec.lock.json").read_bytes()
