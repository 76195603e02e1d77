"""The binary workload's bare AUC and Brier score, for two models in eleven groups."""

import polars as pl
from rapidstats import metrics

cohort = pl.read_csv("cohort.csv")
levels = [rows for name in ("sex", "region", "stage") for rows in cohort.partition_by(name)]
for group in (cohort, *levels):
    for model in ("m0_relapse", "m1_relapse"):
        metrics.roc_auc(group["y"], group[model])
        metrics.brier_loss(group["y"], group[model])
