"""The names of the columns that a spec needs before any outcome."""

from reporter.data.cohort.forecasts import locked_exposure
from reporter.spec.model import Spec


def numeric_columns(spec: Spec) -> list[str]:
    """The columns that must hold numbers."""
    ranged = [r.column for r in spec.eligibility if (r.at_least, r.at_most) != (None, None)]
    names = [*spec.forecast_columns.values(), locked_exposure(spec), *spec.cut_columns, *ranged]
    names += spec.equations.numeric_inputs if spec.derive else []
    return list(dict.fromkeys(filter(None, names)))


def blind_columns(spec: Spec) -> list[str]:
    """The file's columns that are read before any outcome."""
    inputs = [*spec.equations.inputs.values(), *spec.reconcile.values()] if spec.derive else []
    return [n for n in dict.fromkeys([*used_columns(spec), *inputs]) if not spec.is_derived(n)]


def used_columns(spec: Spec) -> list[str]:
    """The columns that the analysis takes, whether the file holds them or they are derived."""
    rules = [rule.column for rule in spec.eligibility]
    names = [spec.data.id, *numeric_columns(spec), *spec.label_columns, *rules]
    names += [spec.design.cluster, spec.design.strata, spec.design.imputation]
    names += [*spec.covariates, *spec.describe]
    return list(dict.fromkeys(filter(None, names)))
