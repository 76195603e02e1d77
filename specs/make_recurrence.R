# Writes recurrence/cohort.csv from the Rotterdam tumour bank data in R's survival package.
# Cause-specific Cox models are fitted on surgery up to 1987 and predict for later patients.
suppressMessages({library(survival); library(riskRegression); library(prodlim)})
patients <- within(rotterdam, {
  years <- round(rtime / 365.25, 4)
  # A death after follow-up for recurrence had ended is not known to have come first.
  cause <- ifelse(recur == 1, 1, ifelse(death == 1 & dtime == rtime, 2, 0))
})
earlier <- subset(patients, year <= 1987)
later <- subset(patients, year > 1987)
risks <- function(formula) {
  fit <- CSC(formula, data = earlier)
  sapply(1:2, function(cause) round(predictRisk(fit, later, times = 5, cause = cause), 5))
}
full <- risks(Hist(years, cause) ~ age + size + grade + log1p(nodes) + log1p(pgr))
simple <- risks(Hist(years, cause) ~ age + size)
print(summary(survfit(Surv(years, factor(cause)) ~ 1, earlier), times = 5)$pstate)
write.csv(
  data.frame(
    patient = later$pid, age = later$age, nodes = later$nodes,
    chemotherapy = ifelse(later$chemo == 1, "yes", "no"),
    full_recurrence = full[, 1], full_death = full[, 2],
    simple_recurrence = simple[, 1], simple_death = simple[, 2],
    years = later$years, status = c("censored", "recurrence", "death")[later$cause + 1]
  ),
  "recurrence/cohort.csv", row.names = FALSE, quote = FALSE
)
