"""A short run of the simulation of verdicts. Each limit is passed in all but 1 of 500 seeds."""

import pytest
from evidence.verdicts import SCENARIOS, rates


@pytest.mark.slow
@pytest.mark.parametrize("name", SCENARIOS)
def test_wrong_verdicts_are_rare_and_right_ones_are_reached(name):
    found = rates(name, 25)
    assert found["not_met" if SCENARIOS[name].is_true else "met"] <= 20
    if "one with" in name or "20% too high" in name:
        assert found["not_met"] >= 56
    if "right model" in name:
        assert found["differ"] <= 20
