"""The limit on a plan as a whole: each of its parts can be within its own, and the product not."""

from reporter.analysis.computing.tabulate import Tabulator
from reporter.protocol.plan import Protocol
from reporter.spec.model import Spec

MOST_RESULTS = 500_000


def check_size(spec: Spec, protocol: Protocol) -> None:
    if (count := Tabulator(spec, protocol).row_count()) > MOST_RESULTS:
        levels = sum(map(len, protocol.levels.values()))
        raise spec.error(
            f"this plan would give {count:,} results and verdicts, and the limit is "
            f"{MOST_RESULTS:,}. They grow as models, events and horizons "
            f"({len(spec.prediction_columns)}) × subgroup levels ({levels:,}) × bins, thresholds "
            "and criteria. Use fewer of one, or split the plan",
            "subgroups",
        )
