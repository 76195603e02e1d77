title: Where emergency patients go next (simulated)
profile: clinical
about:
  intended_use: To plan beds an hour ahead.
  population: Simulated visits. A measurement that a third of them lack was imputed five times.
data: {file: cohort.csv, id: visit}
design: {imputation: imputation}
outcome:
  kind: multiclass
  column: went
  classes: {home: home, ward: ward, intensive care: intensive}
models:
  model: {home: p_home, ward: p_ward, intensive care: p_intensive}
reference: {home: 0.47, ward: 0.3, intensive care: 0.23}
bins: {quantiles: 4}
subgroups:
  - {column: shift}
criteria:
  - {metric: oe_ratio, within: [0.75, 1.33]}
  - {metric: multiclass_brier, versus: reference, below: 0}
report:
  labels:
    model: triage model
    home: discharge home
    ward: ward admission
