# Brier score, scaled Brier, AUC, their contrasts and pseudo-values, for each event and group.
suppressMessages({library(data.table); library(prodlim); library(riskRegression); library(survival)})
everyone <- fread("cohort.csv")
score_group <- function(group) {
  for (cause in 1:2) {
    columns <- paste0(c("m0_", "m1_"), c("relapse", "death")[cause])
    # The package's AUC variance is right only for cause 1, so each event takes that code in turn.
    ending <- ifelse(group$status == 0, 0, ifelse(group$status == cause, 1, 2))
    Score(as.list(group[, ..columns]), Hist(time, ending) ~ 1, data.frame(time = group$time, ending),
          times = 5, cause = 1, summary = "ipa", plots = "calibration")
  }
}
score_group(everyone)
for (factor in c("sex", "region", "stage")) lapply(split(everyone, by = factor), score_group)
