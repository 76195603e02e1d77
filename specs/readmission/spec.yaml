# The pooled result looks right, because the two hospitals' errors cancel.
title: Ninety-day hospital readmission
about:
  intended_use: Choosing patients for a follow-up call.
  population: Adults discharged from two hospitals.
  source: Simulated data.
data: {file: cohort.csv, id: stay}
outcome:
  kind: survival
  name: readmission
  time: days
  status: readmitted
  event: 1
  censored: 0
  horizon: 90
  unit: days
models: {current: risk}
reference: 0.27
bins: {edges: [0, 0.15, 0.25, 0.35, 0.5, 1]}
subgroups:
  - {column: hospital, reason: Each hospital staffs its calls from the forecast}
  - {column: age, cuts: [65, 80], reason: Older patients were rare in the training data}
thresholds: [0.3]
criteria:
  - {metric: oe_ratio, within: [0.8, 1.25]}
  - {metric: oe_ratio, within: [0.8, 1.25], groups: hospital}
report:
  labels:
    current: current model
    age: {levels: {"<65": under 65, "65 to <80": 65 to 79, "≥80": 80 or over}}
