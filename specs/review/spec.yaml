# The last of four reviews; the other specs here are the first three. From 2025Q1 the scorecard is
# too low for brokers' loans, a new channel opens in 2025Q2, and the scale is raised in 2025Q3.
title: Quarterly review of a scorecard (simulated)
profile: credit
about:
  intended_use: Grading personal loans by their chance of default in the next quarter.
  source: Simulated data.
data: {file: "loans-*.csv", id: loan, as_of: 2026-04-30}
periods: {column: quarter, window: 3 months, versions: {2025Q3: Master scale raised}}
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
  decision: Approve for a year, with loans from brokers still referred.
  issues:
    - id: F-1
      issue: Raise the master scale
      severity: high
      owner: Credit Risk
      retest: Grades
      due: 2025-09-30
      closed: The new scale passed in two quarters
    - id: F-2
      issue: Score brokers’ loans apart
      severity: medium
      owner: Model Development
      retest: Channels
