title: Kidney failure at one, three and five years (simulated)
profile: clinical
about:
  intended_use: To choose which patients to refer for dialysis planning.
  population: Simulated adults with chronic kidney disease, in twelve clinics.
data: {file: cohort.csv, id: patient}
outcome:
  kind: survival
  name: kidney failure
  time: years
  status: failed
  event: 1
  censored: 0
  horizon: [1, 3, 5]  # the last is reported in full
  unit: years
  censoring: {cox: [age, sex]}
models:
  equation: "risk_{horizon}y"
  points: {score: points}
reference: {1: 0.07, 3: 0.18, 5: 0.28}
missing: exclude
bins: {quantiles: 5}
subgroups:
  - {column: clinic, pool: true, reason: The equation will be used in new clinics}
describe: [age, sex]
thresholds: {1: [0.1], 3: [0.2], 5: [0.2, 0.4]}
criteria:
  - {metric: oe_ratio, within: [0.8, 1.25]}
  - {metric: new_level_oe_ratio, within: [0.5, 2], horizon: 5}
  - {metric: auc, versus: points, above: 0, horizon: 5}
report:
  labels:
    equation: risk equation
    points: points score
    age: age in years
