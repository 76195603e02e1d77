title: A simulated study, stored in format 1
data: {file: cohort.csv, id: id}
outcome: {kind: competing_risks, time: time, status: status, events: {a: 1, b: 2}, censored: 0, horizon: 5, unit: years}
models: {m: {a: p}}
reference: {a: 0.3}
bins: {quantiles: 2}
subgroups: [{column: g}]
criteria: [{metric: auc, above: 0.5}]
