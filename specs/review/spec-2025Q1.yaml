# The first of four reviews: the grades fail, and an issue is raised.
title: Quarterly review of a scorecard (simulated)
profile: credit
about:
  intended_use: Grading personal loans by their chance of default in the next quarter.
  source: Simulated data.
data: {file: ["loans-2024*.csv", loans-2025Q1.csv], id: loan, as_of: 2025-07-31}
periods: {column: quarter, window: 3 months}
outcome: {kind: binary, name: default, column: defaulted, event: 1, no_event: 0, exposure: balance}
models: {scorecard: pd}
reference: 0.045
bins: {grades: grade, order: [A, B, C, D, E]}
subgroups:
  - {column: channel, reason: Each channel has its own underwriting}
privacy: {min_cell: 0}  # simulated, so small counts may be mailed
criteria:
  - {name: Grades, source: Policy 4.2, metric: jeffreys_p, above: 0.01, watch: 0.05, groups: bins}
  - {name: Stability, metric: psi, below: 0.25, watch: 0.1}
  - {name: Ranking, metric: auc, above: 0.65, watch: 0.7}
  - {name: Channels, advisory: true, metric: oe_ratio, within: [0.8, 1.25], groups: channel}
report:
  labels:
    channel: sales channel
  owner: Head of Retail Credit
  tier: 1
  rating: Fit with restrictions
  decision: Hold a margin on all grades until the scale is raised.
  issues:
    - id: F-1
      issue: Raise the master scale
      severity: high
      owner: Credit Risk
      retest: Grades
