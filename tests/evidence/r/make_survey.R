# Simulates a stratified survey and computes its reference values. Run it from this folder.
suppressMessages({ library(survival); library(survey); library(riskRegression); library(pROC) })
set.seed(47)
n <- 700
stratum <- sample(12, n, TRUE)
psu <- sapply(stratum, function(h) sample(2 + h %% 3, 1))
score <- rnorm(n, -0.8, 0.8) + rnorm(12, 0, 0.4)[stratum]
truth <- 0.8 * score + rnorm(12, 0, 0.4)[stratum] + rnorm(48, 0, 0.3)[4 * (stratum - 1) + psu]
ends <- cbind(rexp(n, 0.08), rexp(n, 0.2 * exp(truth)))
d <- data.frame(
  stratum, psu, pair = sample(n / 2, n, TRUE), size = round(runif(n, 1, 6), 1),
  # The level x has no row in some strata, nor in some clusters of the others.
  g = ifelse(runif(n) < 0.5 & stratum > 2 & !(psu == 1 & stratum %% 3 > 0), "x", "y"),
  p = round(plogis(score), 2), q = round(plogis(score + rnorm(n, 0, 0.6)), 3),
  y = rbinom(n, 1, plogis(truth)), time = ceiling(10 * apply(ends, 1, min)) / 10 + 0.05,
  status = max.col(-ends) - 1, class = max.col(cbind(0, truth, -truth - 1) + matrix(rlogis(3 * n), n)),
  e = round(rlnorm(n, 3), 1)
)
for (t in c(1, 2, 5)) d[paste0("p", t)] <- round(1 - (1 - d$p)^(t / 5), 4)
odds <- exp(cbind(0, score, -score - 1))
d[c("c1", "c2")] <- round(odds / rowSums(odds), 3)[, 1:2]
d$c3 <- round(1 - d$c1 - d$c2, 3)
write.csv(d, "survey.csv", row.names = FALSE, quote = FALSE)
d <- read.csv("survey.csv")
d$cut <- pmin(d$time, 5)
d$event <- d$status * (d$time <= 5)
d$x <- log(-log(1 - d$p))

found <- list()
keep <- function(study, kind, metric, estimate, se = NA, level = "", versus = "", freedom = NA) {
  found[[length(found) + 1]] <<- data.frame(
    study, kind, metric, level, versus, estimate = c(estimate), se = c(se), freedom
  )
}
designs <- list(
  simple = svydesign(~1, weights = rep(1, n), data = d),
  weights = svydesign(~1, weights = ~size, data = d),
  clusters = svydesign(~pair, weights = rep(1, n), data = d),
  strata = svydesign(~1, strata = ~stratum, weights = ~size, data = d),
  nested = svydesign(~psu, strata = ~stratum, weights = ~size, data = d, nest = TRUE)
)

for (study in c("strata", "nested")) for (level in c("", "x")) {
  part <- if (level == "") designs[[study]] else subset(designs[[study]], g == level)
  of <- function(metric, fit, i = 1, versus = "", kind = "binary") {
    keep(study, kind, metric, coef(fit)[i], SE(fit)[i], level, versus, degf(part))
  }
  of("observed", svymean(~y, part))
  of("residual", svymean(~ I(y - p), part))
  of("brier", svymean(~ I((y - q)^2 - (y - p)^2), part), versus = "p")
  of("oe_ratio", svyratio(~y, ~p, part))
  of("exposure_oe_ratio", svyratio(~ I(e * y), ~ I(e * p), part))
  of("calibration_slope", svyglm(y ~ qlogis(p), part, family = quasibinomial, epsilon = 1e-13), 2)
}

# The standard error of any statistic, from its derivative by each row's weight.
linearised <- function(statistic, design) {
  own <- weights(design)
  slopes <- sapply(seq_len(n), function(i) {
    step <- 1e-4 * (seq_len(n) == i)
    (statistic(own * (1 + step)) - statistic(own * (1 - step))) / 2e-4
  })
  c(statistic(own), SE(svytotal(matrix(slopes / own), design)))
}
survival <- function(w, time, ended) {
  times <- sort(unique(time[ended]))
  hazard <- sapply(times, function(t) sum(w[ended & time == t]) / sum(w[time >= t]))
  stepfun(times, c(1, cumprod(1 - hazard)))
}
integrated <- function(w) {
  # Events come before losses on a shared time.
  g <- survival(w, d$time + 0.01 * (d$status == 0), d$status == 0)
  brier <- sapply(c(1, 2, 5), function(t) {
    weight <- w * (d$status == 1 | d$time > t) / g(pmin(d$time, t))
    weighted.mean(((d$time <= t) - d[[paste0("p", t)]])^2, weight)
  })
  sum(brier * c(1, 4, 3) / 8)
}
wins <- lapply(1:3, function(k) {
  p <- d[[paste0("c", k)]]
  (sign(outer(p[d$class == k], p[d$class != k], "-")) + 1) / 2
})
mean_auc <- function(w) mean(sapply(1:3, function(k) {
  own <- w[d$class == k]; rest <- w[d$class != k]
  own %*% wins[[k]] %*% rest / sum(own) / sum(rest)
}))
scored <- Score(
  list(as.matrix(d[c("p1", "p2", "p5")])), Hist(time, status) ~ 1, d, times = c(1, 2, 5),
  metrics = "brier", null.model = FALSE
)
stopifnot(abs(sum(scored$Brier$score$Brier * c(1, 4, 3) / 8) - integrated(rep(1, n))) < 1e-9)
areas <- sapply(1:3, function(k) auc(d$class == k, d[[paste0("c", k)]], direction = "<", quiet = TRUE))
stopifnot(abs(mean(areas) - mean_auc(rep(1, n))) < 1e-9)

for (study in names(designs)) {
  design <- designs[[study]]
  own <- weights(design)
  pair <- function(kind, metric, both) keep(study, kind, metric, both[1], both[2])
  error <- function(influence) SE(svytotal(matrix(influence / own), design))
  index <- lapply(d[c("p", "q")], function(risk) {
    concordance(Surv(d$cut, d$event) ~ risk, weights = own, reverse = TRUE, influence = 1)
  })
  pair("survival", "harrell_c", c(coef(index$p), error(index$p$dfbeta)))
  keep(
    study, "survival", "harrell_c", coef(index$q) - coef(index$p),
    error(index$q$dfbeta - index$p$dfbeta), versus = "p"
  )
  cox <- svycoxph(Surv(cut, event) ~ x, design, method = "breslow")
  pair("survival", "cox_slope", c(coef(cox), SE(cox)))
  pair("survival", "observed", linearised(function(w) 1 - survival(w, d$time, d$status == 1)(5), design))
  pair("survival", "exposure_oe_ratio", linearised(function(w) {
    (1 - survival(w * d$e, d$time, d$status == 1)(5)) / weighted.mean(d$p, w * d$e)
  }, design))
  pair("horizons", "integrated_brier", linearised(integrated, design))
  pair("multiclass", "mean_auc", linearised(mean_auc, design))
  fit <- if (study == "simple") glm(y ~ qlogis(p), binomial, d, epsilon = 1e-13) else {
    svyglm(y ~ qlogis(p), design, family = quasibinomial, epsilon = 1e-13)
  }
  wald <- c((coef(fit) - 0:1) %*% solve(vcov(fit), coef(fit) - 0:1))
  sizes <- table(d$pair)
  v <- if (study == "clusters") sum(sizes^2)^2 / sum(sizes^4) - 1 else degf(design)
  keep(study, "binary", "calibration_p", if (study %in% c("simple", "weights")) {
    pchisq(wald, 2, lower.tail = FALSE)
  } else pf(wald * (v - 1) / (2 * v), 2, v - 1, lower.tail = FALSE))
}
write.csv(do.call(rbind, found), "survey_expected.csv", row.names = FALSE, quote = FALSE, na = "")
