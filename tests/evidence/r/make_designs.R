# Simulates a clustered, weighted cohort and computes its reference values. Run it from this folder.
suppressMessages({ library(survival); library(survey); library(metafor); library(mice) })
set.seed(31)
n <- 900
site <- sample(15, n, TRUE, prob = seq(1, 3, length.out = 15))
score <- rnorm(n, -0.8, 0.9)
age <- round(rnorm(n, 60, 10))
g <- sample(c("x", "y"), n, TRUE)
truth <- score + rnorm(15, 0, 0.5)[site]
ends <- cbind(rexp(n, 0.1 * exp((age - 60) / 15 + (g == "x") / 2)), rexp(n, 0.15 * exp(truth + (age - 60) / 30)))
d <- data.frame(
  site, pair = sample(n / 2, n, TRUE), g, age, w = round(runif(n, 1, 6), 1),
  p = round(plogis(score), 3), y = rbinom(n, 1, plogis(truth)),
  time = round(apply(ends, 1, min), 6), status = max.col(-ends) - 1
)
for (m in 1:3) d[paste0("p", m)] <- round(plogis(score + rnorm(n, 0.1 * m, 0.4)), 3)
write.csv(d, "designs.csv", row.names = FALSE, quote = FALSE)

found <- list()
keep <- function(study, metric, estimate, se = NA, lower = NA, upper = NA, level = "") {
  found[[length(found) + 1]] <<- data.frame(study, metric, level, estimate = c(estimate), se = c(se), lower, upper)
}

for (study in c("weights", "clusters", "both")) {
  design <- svydesign(
    if (study == "weights") ~1 else ~pair, weights = if (study == "clusters") rep(1, n) else d$w, data = d
  )
  for (level in c("", "x")) {
    part <- if (level == "") design else subset(design, g == level)
    of <- function(metric, fit, i = 1) keep(study, metric, coef(fit)[i], SE(fit)[i], level = level)
    of("observed", svymean(~y, part))
    of("brier", svymean(~ I((y - p)^2), part))
    of("oe_ratio", svyratio(~y, ~p, part))
    of("calibration_slope", svyglm(y ~ qlogis(p), part, family = quasibinomial, epsilon = 1e-13), 2)
  }
}

# Risks under a Cox model for loss, with standard errors from their derivative by each row's weight.
risks <- function(own) {
  d$lost <- d$status == 0 & d$time < 5
  fit <- coxph(Surv(time, lost) ~ age + g, d, own, ties = "breslow", robust = FALSE, eps = 1e-12, toler.chol = 1e-14)
  relative <- exp(fit$linear.predictors)
  step <- d$lost * own / sapply(d$time, function(t) sum((own * relative)[d$time >= t]))
  weight <- own * exp(relative * sapply(d$time, function(t) sum(step[d$time < t]))) * !d$lost
  event <- d$status == 1 & d$time <= 5
  c(weighted.mean(event, weight), weighted.mean(event, weight * (d$g == "x")))
}
plain <- risks(rep(1, n))
slopes <- sapply(seq_len(n), function(i) (risks(1 + 1e-4 * (seq_len(n) == i)) - plain) / 1e-4)
keep("cox", "observed", plain, sqrt(rowSums(slopes^2) * n / (n - 1)), level = c("", "x"))

# Eight copies of each row make every site large, which is where the ratio is metafor's.
by_site <- sapply(split(d, d$site), function(s) {
  s <- s[rep(seq_len(nrow(s)), 8), ]
  ratio <- svyratio(~y, ~p, svydesign(~1, weights = rep(1, nrow(s)), data = s))
  slope <- coef(summary(glm(y ~ qlogis(p), binomial, s, epsilon = 1e-14)))
  c(log(coef(ratio)), SE(ratio) / coef(ratio), slope[2, 1:2])
})
for (metric in c("oe_ratio", "calibration_slope")) {
  at <- if (metric == "oe_ratio") 1 else 3
  back <- if (metric == "oe_ratio") exp else identity
  fit <- rma(by_site[at, ], sei = by_site[at + 1, ], test = "adhoc", control = list(threshold = 1e-12))
  new <- predict(fit)
  keep("sites", paste0("pooled_", metric), back(new$pred), NA, back(new$ci.lb), back(new$ci.ub))
  # A new site's distribution, mixed over the confidence distribution of tau^2, from the generalised Q.
  scores <- seq(-5, 5, length.out = 201)
  each <- sapply(scores, function(z) {
    excess <- function(tau2) {
      w <- 1 / (fit$vi + tau2)
      sum(w * (fit$yi - weighted.mean(fit$yi, w))^2) - qchisq(pnorm(z), fit$k - 1)
    }
    tau2 <- if (excess(0) > 0) uniroot(excess, c(0, 100), tol = 1e-13)$root else 0
    w <- 1 / (fit$vi + tau2)
    c(weighted.mean(fit$yi, w), sqrt(tau2 + 1 / sum(w)))
  })
  point <- function(p) {
    uniroot(function(x) weighted.mean(pnorm(x, each[1, ], each[2, ]), dnorm(scores)) - p, c(-9, 9), tol = 1e-12)$root
  }
  keep("sites", paste0("new_level_", metric), back(new$pred), NA, back(point(0.025)), back(point(0.975)))
  tau <- confint(fit, control = list(tol = 1e-12))$random["tau", ]
  keep("sites", paste0("tau_", metric), tau[1], NA, tau[2], tau[3])
}

losses <- (d$y - d[paste0("p", 1:3)])^2
pooled <- pool.scalar(colMeans(losses), apply(losses, 2, var) / n)
keep("imputations", "brier", pooled$qbar, sqrt(pooled$t))
write.csv(do.call(rbind, found), "designs_expected.csv", row.names = FALSE, quote = FALSE, na = "")
