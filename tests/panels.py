"""A simulated panel of graded accounts, and its standing plan."""

import numpy as np
import pandas as pd
from helpers import settings, write_spec

import reporter

RISKS = np.array([0.02, 0.08, 0.25])
CRITERIA = [
    {"metric": "jeffreys_p", "above": 0.01, "watch": 0.05, "groups": "bins"},
    {"metric": "psi", "below": 0.25, "watch": 0.1},
    {"metric": "normal_test_p", "above": 0.05},
]


def period(number, name=None, n=600):
    """Each period has ids of its own, so none shares an event with the next."""
    rng = np.random.default_rng(number)
    grade = rng.integers(3, size=n)
    return pd.DataFrame(
        {
            "id": np.arange(n) + n * number,
            "when": name or f"2024Q{number}",
            "grade": np.array(list("ABC"))[grade],
            "g": rng.choice(["x", "y"], n),
            "p": RISKS[grade],
            "y": (rng.random(n) < RISKS[grade]) * 1,
        }
    )


class Panel:
    def __init__(self, folder):
        self.folder = folder
        self.plan()

    def plan(self, **changes):
        plan = {"data": {"file": "scores-*.csv", "id": "id"}, "periods": {"column": "when"}}
        plan |= {"bins": {"grades": "grade", "order": list("ABC")}, "criteria": CRITERIA}
        plan["subgroups"] = [{"column": "g"}]
        self.spec = write_spec(self.folder, settings("binary", **plan | changes))

    def save(self, name, frame):
        frame.to_csv(self.folder / f"{name}.csv", index=False)

    def explore(self, *frames, **changes):
        self.plan(**changes)
        return reporter.analyse(self.spec, pd.concat(frames), exploratory=True)
