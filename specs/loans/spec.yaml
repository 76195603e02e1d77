# The scorecard ranks well, yet understates the risk of broker loans. The challenger does not.
title: Yearly review of the retail scorecard
profile: credit
about:
  intended_use: One-year probability of default, for provisions.
  population: Performing retail loans.
  source: Simulated data.
data:
  file: cohort.csv
  id: loan
  control_totals: {rows: 8000}
outcome: {kind: binary, name: default, column: defaulted, event: 1, no_event: 0}
models: {scorecard: pd_scorecard, challenger: pd_challenger}
reference: 0.06
initial_auc: 0.77
bins: {grades: grade, order: [A, B, C, D, E, F]}
subgroups:
  - {column: channel, reason: Brokers were added after the scorecard was built}
  - {column: product, reason: Provisions are reported by product}
thresholds: [0.05, 0.1]
criteria:
  - {metric: oe_ratio, within: [0.8, 1.25], groups: channel}
  - {metric: auc, above: 0.7}
  - {metric: brier, versus: reference, below: 0}
privacy: {min_cell: 0}
report:
  labels:
    scorecard: current scorecard
    challenger: challenger scorecard
    channel: sales channel
    product: type of loan
