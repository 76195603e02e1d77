# The model is too confident, and too low for older women, whom no planned subgroup shows.
title: Falls within two years (simulated)
profile: clinical
about:
  intended_use: Choosing whom to invite to a strength and balance class.
  source: Simulated data.
data: {file: cohort.csv, id: person}
outcome:
  {kind: survival, name: fall, time: years, status: fell, event: 1, censored: 0, horizon: 2, unit: years}
models: {model: risk}
reference: 0.15
bins: {quantiles: 5}
subgroups:
  - {column: region, reason: Each region runs its own classes}
thresholds: [0.2]
criteria:
  - {metric: oe_ratio, within: [0.9, 1.1]}
  - {metric: oe_ratio, within: [0.9, 1.1], groups: region}
  - {metric: calibration_slope, within: [0.85, 1.15]}
assume: {lost: 0.15}  # for `reporter plan`
update: slope
search: {columns: [age, sex, bmi, region]}
report:
  labels:
    model: falls score
    bmi: body mass index
    region: {levels: {north: North, east: East, south: South, west: West}}
