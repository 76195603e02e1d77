# The tariff is near the mark in total, but too flat: it undercharges young drivers.
title: Motor claim frequency
profile: actuarial
about:
  intended_use: Claim frequency for pricing.
  population: Private motor policies.
  source: Simulated data.
data: {file: cohort.csv, id: policy}
outcome: {kind: numeric, name: claims, column: claims, exposure: years, predictions: rate}
models: {tariff: rate_tariff, proposed: rate_proposed}
reference: 0.23
bins: {quantiles: 8}
subgroups:
  - {column: driver_age, cuts: [25, 40, 60], reason: The age curve was capped in the tariff}
  - {column: area, reason: Area is a rating factor}
criteria:
  - {metric: oe_ratio, within: [0.85, 1.15]}
  - {metric: oe_ratio, within: [0.8, 1.25], groups: driver_age}
  - {metric: poisson_deviance, model: proposed, versus: tariff, below: 0}
report:
  labels:
    tariff: current tariff
    proposed: proposed tariff
    driver_age:
      label: driver’s age
      levels: {"<25": under 25, "25 to <40": 25 to 39, "40 to <60": 40 to 59, "≥60": 60 or over}
