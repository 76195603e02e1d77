title: Five-year breast cancer recurrence after surgery
profile: clinical
about:
  intended_use: Counselling after primary surgery. An example, not for clinical use.
  model: Cause-specific Cox models fitted on patients with surgery up to 1987.
  population: Patients with primary breast cancer in the Rotterdam tumour bank.
  period: Surgery from 1988 to 1993.
  source: >-
    Real data, as used by Royston and Altman (BMC Medical Research Methodology 2013, 13:33) and
    shipped as rotterdam in R's survival package under the LGPL, version 2 or later.
data: {file: cohort.csv, id: patient}
outcome:
  kind: competing_risks
  time: years
  status: status
  events: {recurrence: recurrence, death: death}
  censored: censored
  horizon: 5
  unit: years
models:
  full: {recurrence: full_recurrence, death: full_death}
  simple: {recurrence: simple_recurrence, death: simple_death}
reference: {recurrence: 0.4298, death: 0.0344}   # the risks among the earlier patients
bins: {quantiles: 5}
subgroups:
  - {column: age, cuts: [50, 65], reason: Death from other causes rises with age}
  - {column: nodes, cuts: [1, 4], reason: Treatment is chosen by the number of positive nodes}
thresholds: [0.3, 0.5]
criteria:
  - {metric: oe_ratio, event: recurrence, within: [0.8, 1.25], groups: each}
  - {metric: brier, event: recurrence, versus: reference, below: 0}
  - {metric: auc, event: recurrence, above: 0.65}
report:
  labels:
    full: full model
    simple: simple model
    age: {levels: {"<50": under 50, "50 to <65": 50 to 64, "≥65": 65 or over}}
    nodes: {label: positive nodes, levels: {"<1": none, "1 to <4": 1 to 3, "≥4": 4 or more}}
