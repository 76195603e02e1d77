"""A cohort's derived columns: first those that decide eligibility, and then all of them."""

from collections.abc import Sequence
from dataclasses import replace

from reporter.data.arrays import Floats, Mask
from reporter.data.equations.columns import Derivation, FileInputs
from reporter.data.equations.reconciling import reconcile
from reporter.data.factor import Factor
from reporter.data.parsing.numbers import NumberReader
from reporter.data.parsing.selection import Selection
from reporter.spec.model import Spec
from reporter.tallies import Reconciliation


class Deriving:
    """`received` gains what is needed of every row. A fault counts only in an eligible one."""

    def __init__(
        self, spec: Spec, received: Selection, reader: NumberReader, used: Sequence[str]
    ) -> None:
        self._spec, self._reader, self._used, self.received = spec, reader, used, received
        self._every = [*used, *spec.derive, *spec.reconcile]
        self.faulty: dict[str, Mask] = {}
        if spec.eligibility:
            ruled = [rule.column for rule in spec.eligibility]
            received.check_calculated(spec.equations.inputs_of(filter(spec.is_derived, ruled)))
            names = [*ruled, *spec.describe, *spec.label_columns, *spec.covariates]
            self.columns = self.of(received.quiet(), names)
            self.faulty = self.columns.faulty()
        else:
            self.columns = self.of(received, self._every)
        self.received = replace(self.columns.extended(used), log=received.log)
        self.numbers: dict[str, Floats] = {}  # what was read, for the hashes
        self.factors: dict[str, Factor] = {}
        self.reconciled: list[Reconciliation] = []
        self.differing_rows: list[str] = []

    def of(self, table: Selection, names: Sequence[str]) -> Derivation:
        return Derivation(
            self._spec, FileInputs(self._spec, table, self.received, self._reader), names
        )

    def finish(self, eligible: Selection) -> Selection:
        """Give the eligible rows with every derived column that is used, or refuse them."""
        if self._spec.eligibility:
            self.columns = self.of(eligible, self._every)
            eligible = self.columns.extended(self._used)
        self.columns.refuse_faults()
        for name, column in self._spec.reconcile.items():
            summary, stored, examples = reconcile(self.columns, name, column)
            if isinstance(stored, Factor):
                self.factors[column] = stored
            else:
                self.numbers[column] = stored
            self.reconciled.append(summary)
            self.differing_rows += examples
        self.numbers |= {name: read.values for name, read in self.columns.inputs.numbers.items()}
        self.factors |= self.columns.inputs.factors
        return eligible
