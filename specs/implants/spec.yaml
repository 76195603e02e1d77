title: Early failure of dental implants (simulated)
profile: clinical
about:
  intended_use: To choose which implants to review at three months.
  population: >
    Simulated patients with up to three implants: all who had a failure, and one in eight of the rest.
data: {file: cohort.csv, id: implant}
design: {cluster: patient, weight: weight}
outcome: {kind: binary, name: failure, column: failed, event: 1, no_event: 0}
models: {model: risk}
reference: registry_risk
bins: {edges: [0, 0.02, 0.04, 0.08, 1]}
subgroups:
  - {column: smoker, reason: The model does not use smoking}
thresholds: [0.05]
criteria:
  - {metric: oe_ratio, within: [0.8, 1.25], groups: each}
  - {metric: brier, versus: reference, below: 0}
report:
  labels:
    failure: implant failure
    smoker: {label: smoking status, levels: {no: non-smoker, yes: smoker}}
  clusters: patients
