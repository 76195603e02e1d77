# From 2025Q1 the scorecard is too low for brokers' loans, and a new channel opens in 2025Q2.
title: Quarterly review of a scorecard (simulated)
profile: credit
about:
  intended_use: Grading personal loans by their chance of default in the next quarter.
  source: Simulated data.
data: {file: "loans-*.csv", id: loan}
periods: {column: quarter}
outcome: {kind: binary, name: default, column: defaulted, event: 1, no_event: 0, exposure: balance}
models: {scorecard: pd}
reference: 0.045
bins: {grades: grade, order: [A, B, C, D, E]}
subgroups:
  - {column: channel, reason: Each channel has its own underwriting}
privacy: {min_cell: 0}  # simulated, so small counts may be mailed
criteria:
  - {metric: jeffreys_p, above: 0.01, watch: 0.05, groups: bins}
  - {metric: psi, below: 0.25, watch: 0.1}
  - {metric: auc, above: 0.65, watch: 0.7}
report:
  labels:
    channel: sales channel
