# The production system puts a utilisation of exactly 50% in the band below the documented one.
title: Credit card scorecard, from its documentation (simulated)
profile: credit
about:
  intended_use: To grade new credit card accounts by their risk of default within a year.
  source: Simulated data.
data: {file: cohort.csv, id: account}
outcome: {kind: binary, name: default, column: defaulted, event: 1, no_event: 0}
derive:
  points: |
    500
    + bands(age, [25, 35, 50], [0, 12, 25, 38])
    + bands(utilisation, [0.2, 0.5, 0.8], [60, 42, 20, 0])
    + lookup(housing, ['owner', 'tenant', 'other'], [22, 6, 0])
    + where(arrears == 0, 30, -10 * min(arrears, 3))
  pd: 1 / (1 + 20 * 2 ^ ((points - 590) / 25))
  grade: bands(pd, [0.02, 0.04, 0.08, 0.16], ['A', 'B', 'C', 'D', 'E'])
worked_examples:
  - {age: 35, utilisation: 0.5, housing: owner, arrears: 0, points: 597, pd: 0.0396, grade: B}
  - {age: 22, utilisation: 0.9, housing: tenant, arrears: 4, points: 476, pd: 0.541, grade: E}
reconcile: {points: production_points}
models: {scorecard: pd}
reference: 0.08
missing: exclude  # accounts with no credit file have no utilisation, and default more often
bins: {grades: grade}
subgroups:
  - {column: housing, reason: Tenants are a growing share of the book}
describe: [age, utilisation, housing]
criteria:
  - {metric: oe_ratio, within: [0.8, 1.25]}
  - {metric: auc, above: 0.65}
report:
  labels:
    age: age in years
