title: Simulated panel
data: {file: cohort.csv, id: id}
outcome: {kind: binary, name: default, column: y, event: 1, no_event: 0}
models: {p: p}
periods: {column: when}
bins: {grades: grade, order: [A, B]}
subgroups: [{column: g}]
criteria:
- {metric: auc, above: 0.95}
- {metric: jeffreys_p, above: 0.01, watch: 0.05, groups: bins}
- {metric: psi, below: 0.25}
- {metric: pooled_oe_ratio, within: [0.5, 2]}
privacy: {min_cell: 5}
