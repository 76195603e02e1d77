title: Simulated loans
data: {file: cohort.csv, id: id}
outcome: {kind: binary, name: default, column: y, event: 1, no_event: 0}
models: {p: p}
bins: {quantiles: 2}
subgroups: [{column: g}]
criteria:
- {metric: auc, above: 0.95}
- {metric: oe_ratio, within: [0.8, 1.25], groups: each}
privacy: {min_cell: 0}
