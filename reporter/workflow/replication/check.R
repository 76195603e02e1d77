# Recomputes a validation report's estimates and standard errors with R's own packages.
#
#   Rscript check.R
#
# It reads two files beside it, and is the same for every study.
#   rows.csv   The analysed rows. columns.csv says what each column is.
#   ours.csv   The report's results, each with the columns that it rests on.
# It prints R's numbers beside the report's, and ends with status 1 if any two disagree. What the
# packages cannot compute is named as unchecked.
#
# It takes as given which rows are analysed, their bins and levels, the strata of censoring, and an
# updated model's predictions. It checks no interval and no verdict.
#
# It needs survival and survey, and for some studies pROC, prodlim, metafor or mice.

# An estimate may differ by this share of the larger of itself and its standard error, and a
# standard error by this share of itself. Iterative fits stop at about that precision.
TOLERANCE <- 1e-6
SE_TOLERANCE <- 1e-5
# In a large cell the report takes a fit's variance one Newton step, of under 1e-4, before its end.
LARGE_CELL <- 30000
LARGE_FIT_TOLERANCE <- 1e-3
# Under unequal weights the report's pseudo-values leave out one case, as light as the lightest row,
# and survival's are the limit of that. They part in proportion to that case's share of the last
# risk set. A fit may differ by this many times that share of its standard error.
WEIGHTED_FIT_TOLERANCE <- 5

suppressMessages({
  library(survival)
  library(survey)
})
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
if (length(script)) setwd(dirname(gsub("~+~", " ", script[1], fixed = TRUE)))

rows <- read.csv("rows.csv", colClasses = "numeric")
for (name in setdiff(c("weight", "exposure", "treat_all"), names(rows))) rows[[name]] <- 1
ours <- read.csv("ours.csv", colClasses = "character", na.strings = "", encoding = "UTF-8", check.names = FALSE)
names(ours)[1] <- "period" # it may follow a byte-order mark
numbers <- c("in_period", "horizon", "bin", "threshold", "estimate", "se", "status", "level_code", "power", "initial_auc", "pooled_from")
ours[numbers] <- lapply(ours[numbers], as.numeric)

has <- function(column) column %in% names(rows)
unchecked <- function(why) stop(errorCondition(why, class = "unchecked"))
remembered <- function(store, name, value) {
  if (is.null(store[[name]])) store[[name]] <- value
  store[[name]]
}

# ---- Cells: the rows of the cohort, a level or a bin, in one period and imputation ----

cohorts <- split(rows, rows$period)
cohorts <- lapply(cohorts, function(d) split(d, d$imputation))
cells <- new.env()

cell_of <- function(claim, period, imputation) {
  whole <- cohorts[[period]][[imputation]]
  inside <- rep(TRUE, nrow(whole))
  if (!is.na(claim$level_code)) inside <- whole[[claim$subgroup_column]] == claim$level_code
  bins <- if (!is.na(claim$bin)) paste0("bin_", claim$prediction)
  if (!is.na(claim$bin)) inside <- inside & whole[[bins]] == claim$bin
  name <- paste(period, imputation, claim$subgroup_column, claim$level_code, bins, claim$bin, claim$status, claim$horizon)
  remembered(cells, name, new_cell(claim, whole, inside))
}

new_cell <- function(claim, whole, inside) {
  if (!any(inside)) unchecked("the cell has no rows")
  cell <- list2env(list(claim = claim, whole = whole, inside = inside, d = whole[inside, ]))
  d <- cell$d
  cell$y <- if (has("amount")) d$amount / d$exposure else 1 * (d$status == claim$status)
  cell$lost <- rep(FALSE, nrow(d))
  if (!is.na(claim$time_column)) add_follow_up(cell)
  cell$is_cox <- claim$censoring %in% "cox" && any(cell$whole_lost)

  # A lone cluster's rows are taken as independent.
  clusters <- if (has("cluster")) length(unique(d$cluster)) else nrow(d)
  is_domain <- has("stratum") && clusters > 1
  cell$is_clustered <- !is_domain && clusters > 1 && clusters < nrow(d)
  cell$is_simple <- !is_domain && !cell$is_clustered && all(d$weight == d$weight[1])
  if (is_domain) {
    cell$design <- svydesign(if (has("cluster")) ~cluster else ~1, strata = ~stratum, weights = ~weight, data = whole)[inside, ]
  } else if (nrow(d) > 1) {
    cell$design <- svydesign(if (cell$is_clustered) ~cluster else ~1, weights = ~weight, data = d)
  }
  cell
}

# ---- Results: a value, with each row's influence on it or the reason that there is none ----

result <- function(value, influence = NULL, no_se = "no package gives it") {
  list(value = unname(c(value)), influence = c(influence), no_se = no_se)
}

linear <- function(part, scale, shift = 0) {
  result(shift + scale * part$value, if (!is.null(part$influence)) scale * part$influence, part$no_se)
}

mean_of <- function(parts, shares) {
  influence <- do.call(cbind, lapply(parts, `[[`, "influence"))
  result(sapply(parts, `[[`, "value") %*% shares, if (!is.null(influence)) influence %*% shares, parts[[1]]$no_se)
}

or_one <- function(range) if (is.null(range)) c(1, 1) else range

# The survey package turns influence into a standard error under the design.
with_se <- function(found, cell) {
  if (!is.null(found$se) || is.null(found$influence) || is.null(cell$design)) return(found)
  found$se <- c(SE(svytotal(matrix(found$influence / cell$d$weight), cell$design)))
  if (cell$is_clustered) {
    # For K clusters, survey multiplies each one's squared total by K / (K - 1). The report divides
    # it by 1 less its share of the weight (Bell and McCaffrey). So their ratio lies in this range.
    shares <- tapply(cell$d$weight, cell$d$cluster, sum) / sum(cell$d$weight)
    found$leeway <- sqrt((1 - 1 / length(shares)) / (1 - range(shares))) * or_one(found$leeway)
  }
  found
}

# The ratio of two weighted totals. Whatever depends on the outcome goes through `completed` first.
ratio <- function(cell, top, bottom = cell$d$exposure) {
  if (is.null(cell$design)) return(result(top / bottom, no_se = "one row has no variance"))
  fit <- svyratio(matrix(top), matrix(bottom), cell$design, influence = TRUE)
  result(coef(fit), attr(fit, "influence"))
}

outcome_ratio <- function(cell, top, bottom = cell$d$exposure) {
  for_everyone <- completed(cell, top)
  if (!is.null(for_everyone)) return(ratio(cell, for_everyone, bottom))
  weights <- censoring_weights(cell) / cell$d$weight
  result(ratio(cell, top * weights, bottom)$value, no_se = COX_LIMIT)
}

mean_loss <- function(cell, loss) {
  loss[cell$lost] <- 0
  outcome_ratio(cell, loss * cell$d$exposure)
}

# ---- Censoring ----

COX_LIMIT <- "in a part of the cohort, the report approximates the influence of its Cox model of loss"

# Times become ranks, with events before censorings on a shared time and everyone who is event-free
# at the horizon last. The packages' conventions for ties then cannot differ.
add_follow_up <- function(cell) {
  whole <- cell$whole
  claim <- cell$claim
  time <- whole[[claim$time_column]]
  status <- whole$status * (time <= claim$horizon)
  cell$whole_lost <- status == 0 & time < claim$horizon
  cell$end <- 2 * nrow(whole) + 2
  cell$whole_rank <- ifelse(status > 0 | cell$whole_lost, 2 * rank(time, ties.method = "min") + cell$whole_lost, cell$end)
  cell$rank <- cell$whole_rank[cell$inside]
  cell$lost <- cell$whole_lost[cell$inside]
  cell$status <- status[cell$inside]
  cell$y <- 1 * (cell$status == claim$status)
  cell$reaches <- time[cell$inside] >= claim$horizon
}

# The report's two rules for a stratum in which nobody reaches the horizon.
censoring_strata <- function(cell) remembered(cell, "strata", {
  stratum <- as.integer(factor(cell$d[[cell$claim$censoring_column]]))
  if (cell$claim$censoring == "by_risk") { # if it has losses, it joins a neighbour
    reaches <- tapply(cell$reaches, stratum, any)
    short <- tapply(cell$lost, stratum, any) & !reaches
    for (i in rev(seq_along(short))[-1]) short[i] <- short[i] || (!reaches[i] && short[i + 1])
    joins <- short | (short[1] & cumsum(reaches) - reaches == 0)
    stratum <- cumsum(c(TRUE, !joins[-1]))[stratum]
  }
  # The last to be lost, for whom nobody is left to stand in, count as event-free.
  is_last <- cell$rank > ave(cell$rank * !cell$lost, stratum, FUN = max)
  data.frame(stratum, rank = cell$rank, lost = cell$lost & !is_last, w = cell$d$weight)
})

cox_of_loss <- function(cell) remembered(cells, paste("loss", cell$d$period[1], cell$d$imputation[1], cell$claim$horizon), {
  terms <- cell$whole[startsWith(names(cell$whole), "loss_")]
  terms <- terms[vapply(terms, function(x) length(unique(x)) > 1, TRUE)]
  is_factor <- startsWith(names(terms), "loss_factor")
  terms[is_factor] <- lapply(terms[is_factor], factor)
  d <- data.frame(terms, rank = cell$whole_rank, lost = cell$whole_lost, w = cell$whole$weight)
  formula <- reformulate(c("1", names(terms)), quote(Surv(rank, lost)))
  fit <- suppressWarnings(coxph(formula, d, w, ties = "breslow", robust = FALSE, eps = 1e-11, iter.max = 100))
  list(fit = fit, d = d, hazard = d$lost - residuals(fit, "martingale"))
})

# Each row's sampling weight divided by its chance of remaining uncensored, or 0 if it was lost.
censoring_weights <- function(cell) remembered(cell, "weights", {
  if (cell$is_cox) {
    weights <- cell$d$weight * exp(cox_of_loss(cell)$hazard[cell$inside]) * !cell$lost
    weights * sum(cell$d$weight) / sum(weights)
  } else if (any(cell$lost)) {
    d <- censoring_strata(cell)
    by_stratum <- function(d) rttright(Surv(rank, !lost) ~ 1, d, weights = w, renorm = FALSE)
    unsplit(lapply(split(d, d$stratum), by_stratum), d$stratum)
  } else {
    cell$d$weight
  }
})

# Pseudo-values: given values that are unknown for the lost, gives one for every row. Their mean is
# the censoring-weighted mean, and their spread is its influence. NULL if no package can.
completed <- function(cell, values) {
  if (!cell$is_cox && !any(cell$lost) || diff(range(values)) == 0) return(values)
  complete <- if (cell$is_cox) completed_by_cox else completed_by_survfit
  if (identical(values, cell$y)) remembered(cell, "completed", complete(cell, values)) else complete(cell, values)
}

completed_by_survfit <- function(cell, values) {
  d <- censoring_strata(cell)
  # Each row is split between two end states, by where its value lies from the least to the
  # greatest. The mean is then the Aalen-Johansen probability of the first, which survfit gives.
  least <- min(values)
  span <- diff(range(values))
  d$share <- (values - least) / span
  by_stratum <- function(d) {
    if (!any(d$lost)) return(d$share)
    shares <- c(d$share, 1 - d$share)
    halves <- data.frame(row = seq_len(nrow(d)), rank = d$rank, w = d$w * shares, shares)
    halves$state <- factor(rep(1:2, each = nrow(d)) * !d$lost, 0:2)
    halves <- halves[shares > 0, ]
    fit <- do.call(survfit, list(Surv(rank, state) ~ 1, halves, weights = quote(w), se.fit = FALSE))
    slopes <- matrix(residuals(fit, times = cell$end, weighted = FALSE), ncol = 3)[, 2]
    fit$pstate[nrow(fit$pstate), 2] + sum(d$w) * c(rowsum(slopes * halves$shares, halves$row))
  }
  least + span * unsplit(lapply(split(d, d$stratum), by_stratum), d$stratum)
}

completed_by_cox <- function(cell, values) {
  if (!all(cell$inside)) return(NULL)
  loss <- cox_of_loss(cell)
  weights <- censoring_weights(cell)
  centre <- weighted.mean(values, weights)
  d <- transform(loss$d, z = weights / w * (values - centre))
  # A row moves the sum of z through everyone's hazard of loss. By how much follows from its
  # residuals in the same model with z as one more term, held at zero.
  start <- c(replace(coef(loss$fit), is.na(coef(loss$fit)), 0), 0)
  fit <- coxph(update(formula(loss$fit), ~ . + z), d, w, ties = "breslow", robust = FALSE, model = TRUE, init = start, iter.max = 0)
  score <- as.matrix(residuals(fit, "dfbeta", weighted = FALSE))[, length(start)] / vcov(fit)["z", "z"]
  centre + d$z + d$z * residuals(fit, "martingale") - score
}

# What the calibration fits take as the outcome: for equal weights, the exact jackknife.
pseudo_values <- function(cell) remembered(cell, "pseudo", {
  if (cell$is_cox || !any(cell$lost) || any(cell$d$weight != cell$d$weight[1])) {
    values <- completed(cell, cell$y)
    if (is.null(values)) unchecked(COX_LIMIT)
    values
  } else {
    d <- cbind(censoring_strata(cell), y = cell$y)
    by_stratum <- function(d) {
      if (!any(d$lost) || all(d$y[!d$lost] == d$y[!d$lost][1])) return(if (any(d$lost)) rep(max(d$y), nrow(d)) else d$y)
      d$state <- (2 - d$y) * !d$lost
      Hist <- prodlim::Hist
      c(prodlim::jackknife(prodlim::prodlim(Hist(rank, state) ~ 1, d), times = max(d$rank), cause = 1))
    }
    unsplit(lapply(split(d, d$stratum), by_stratum), d$stratum)
  }
})

weighted_roughness <- function(cell) {
  if (cell$is_cox || !any(cell$lost) || all(cell$d$weight == cell$d$weight[1])) return(0)
  d <- censoring_strata(cell)
  last_at_risk <- function(d) if (any(d$lost)) sum(d$w[d$rank > max(d$rank[d$lost])]) else Inf
  WEIGHTED_FIT_TOLERANCE * min(d$w) / min(sapply(split(d, d$stratum), last_at_risk))
}

# ---- Fits and rankings ----

calibration <- function(cell, p, has_slope) {
  link <- cell$claim$link
  d <- cell$d
  if (has("amount") && (min(cell$whole$amount) < 0 || min(cell$whole[[cell$claim$prediction]]) <= 0)) link <- "identity"
  if (!has("amount") && any(p %in% 0:1)) unchecked("a prediction of 0 or 1 has no logit or log hazard")
  family <- switch(link, logit = quasibinomial(), log = quasipoisson(), identity = gaussian(), quasi("cloglog"))
  # Pseudo-values lie outside 0 to 1, where glm has no binomial deviance.
  if (link == "cloglog_binomial") family$variance <- binomial()$variance
  design <- update(cell$design, y = pseudo_values(cell), x = family$linkfun(p))
  formula <- if (has_slope) y ~ x else y ~ offset(x)
  start <- c(0, 1)[seq_len(1 + has_slope)]
  control <- glm.control(1e-15, 500)
  fit <- suppressWarnings(do.call(svyglm, list(
    formula, design, family = family, weights = quote(exposure), start = start, control = control, influence = TRUE
  )))
  found <- result(coef(fit)[length(start)], attr(fit, "influence")[, length(start)])
  if (cell$is_simple && link == "logit") { # the textbook's standard error, from the information
    fit <- suppressWarnings(glm(formula, binomial, model.frame(design), start = coef(fit), control = control))
    found$se <- sqrt(diag(vcov(fit)))[[length(start)]]
  } else if (cell$is_simple) { # the plain sandwich lacks survey's factor of n / (n - 1)
    found$se <- with_se(found, cell)$se * sqrt(1 - 1 / nrow(d))
  }
  if (has("amount")) found$may_exceed <- "the report takes the larger of R's and one under a power variance"
  roughness <- weighted_roughness(cell)
  found$slack <- roughness * cell$claim$se
  found$tolerance <- max(roughness, if (nrow(d) > LARGE_CELL) LARGE_FIT_TOLERANCE)
  found
}

# The chance that a unit of `cases` has a higher prediction than a unit of `controls`.
ordering <- function(cell, p, cases, controls) {
  weights <- censoring_weights(cell)
  d <- data.frame(row = seq_along(p), p, is_case = rep(1:0, each = length(p)), w = weights * c(cases, controls))
  d <- d[d$w > 0, ]
  fit <- concordance(is_case ~ p, d, weights = w, influence = 1)
  own <- numeric(length(p))
  own[sort(unique(d$row))] <- rowsum(fit$dfbeta, d$row)
  whole <- completed(cell, ifelse(weights > 0, own / weights, 0))
  result(coef(fit), if (!is.null(whole)) cell$d$weight * whole, COX_LIMIT)
}

auc <- function(cell, p) {
  if (!cell$is_simple || cell$is_cox || any(cell$lost)) return(ordering(cell, p, cell$y, 1 - cell$y))
  curve <- pROC::roc(cell$y, p, direction = "<", levels = 0:1)
  if (min(table(cell$y)) < 2) return(result(curve$auc, no_se = "DeLong's variance needs two cases of each class"))
  c(result(curve$auc), list(se = sqrt(suppressWarnings(pROC::var(curve))), curve = curve))
}

gini <- function(cell, p) {
  area <- if (has("amount")) ordering(cell, p, cell$d$amount, cell$d$exposure) else auc(cell, p)
  found <- linear(area, 2, -1)
  if (!is.null(area$curve)) found[c("se", "curve", "scale")] <- list(2 * area$se, area$curve, 2)
  found
}

concordant <- function(cell, p, ...) {
  d <- data.frame(rank = cell$rank, y = cell$y, p, w = cell$d$weight)
  concordance(Surv(rank, y) ~ p, d, weights = w, reverse = TRUE, influence = 1, ...)
}

by_stake <- function(cell) remembered(cell, "by_stake", {
  if (cell$is_cox) unchecked("no package weights a Cox model of loss by exposure after fitting it")
  whole <- transform(cell$whole, weight = weight * stake)
  new_cell(cell$claim, whole, cell$inside & whole$stake != 0)
})

# The share of all rows that are `chosen` and have the event, by row. Censoring is estimated among them.
with_event <- function(cell, chosen) {
  if (cell$is_cox) unchecked(COX_LIMIT)
  values <- numeric(length(chosen))
  if (any(chosen)) {
    part <- new_cell(cell$claim, cell$whole, replace(cell$inside, cell$inside, chosen))
    values[chosen] <- completed(part, part$y)
  }
  values
}

at_threshold <- function(parts) function(cell, p) {
  t <- cell$claim$threshold
  flagged <- p >= t
  tp <- with_event(cell, flagged)
  fn <- with_event(cell, !flagged)
  both <- parts(tp = tp, fp = flagged - tp, fn = fn, tn = (!flagged) - fn, odds = t / (1 - t))
  ratio(cell, both[[1]], both[[2]])
}

deviance_of <- function(family) function(cell, p) mean_loss(cell, family$dev.resids(cell$y, p, 1))

# ---- The metrics, by their names in the report. Each takes a cell and a model's predictions ----

metrics <- list(
  n = function(cell, p) result(nrow(cell$d)),
  clusters = function(cell, p) result(length(unique(cell$d$cluster))),
  events = function(cell, p) result(sum(cell$y)),
  nonzero = function(cell, p) result(sum(cell$y != 0)),
  censored = function(cell, p) result(sum(cell$lost)),
  competing_events = function(cell, p) result(sum(cell$status > 0 & !cell$y)),
  observed = function(cell, p) outcome_ratio(cell, cell$y * cell$d$exposure),
  predicted = function(cell, p) ratio(cell, p * cell$d$exposure),
  residual = function(cell, p) difference(metrics$observed(cell), metrics$predicted(cell, p)),
  oe_ratio = function(cell, p) outcome_ratio(cell, cell$y * cell$d$exposure, p * cell$d$exposure),
  exposure_oe_ratio = function(cell, p) {
    part <- by_stake(cell)
    with_se(metrics$oe_ratio(part, p[cell$d$stake != 0]), part)
  },
  shortfall = function(cell, p) {
    part <- if (has("stake")) by_stake(cell) else cell
    if (has("stake")) p <- p[cell$d$stake != 0]
    total <- sum(part$d$weight * p * part$d$exposure)
    if (total <= 0) unchecked("the predicted total is not positive")
    with_se(linear(metrics$oe_ratio(part, p), total, -total), part)
  },
  calibration_intercept = function(cell, p) calibration(cell, p, FALSE),
  calibration_slope = function(cell, p) calibration(cell, p, TRUE),
  cox_slope = function(cell, p) {
    if (any(p %in% 0:1)) unchecked("a prediction of 0 or 1 has no logit or log hazard")
    d <- data.frame(rank = cell$rank, y = cell$y, x = log(-log(1 - p)), w = cell$d$weight)
    fit <- coxph(Surv(rank, y) ~ x, d, w, ties = "breslow", robust = TRUE, eps = 1e-11, model = TRUE)
    result(coef(fit), residuals(fit, "dfbeta"))
  },
  auc = auc,
  gini = gini,
  normalised_gini = function(cell, p) {
    own <- gini(cell, p)
    best <- gini(cell, cell$y)
    value <- own$value / best$value
    result(value, (own$influence - value * best$influence) / best$value)
  },
  mean_auc = function(cell, p) {
    of_class <- function(k) ordering(cell, p[, k], cell$d$status == k, cell$d$status != k)
    mean_of(lapply(seq_len(ncol(p)), of_class), rep(1 / ncol(p), ncol(p)))
  },
  rating_auc = function(cell, p) auc(cell, ave(p, cell$d[[paste0("bin_", cell$claim$prediction)]])),
  auc_test_p = function(cell, p) {
    if (has("amount")) unchecked("no package has the generalised AUC")
    now <- with_se(metrics$rating_auc(cell, p), cell)
    if (is.null(now$se) || !is.null(now$leeway)) unchecked("it needs the very standard error of the report")
    result(pnorm((now$value - cell$claim$initial_auc) / now$se))
  },
  harrell_c = function(cell, p) {
    fit <- concordant(cell, p)
    result(coef(fit), fit$dfbeta)
  },
  c_index = function(cell, p) {
    is_plain <- !cell$is_cox && all(censoring_strata(cell)$stratum == 1) && all(cell$status %in% c(0, cell$claim$status))
    if (!is_plain) unchecked("survival has Uno's C only for one event and one curve of censoring")
    result(coef(concordant(cell, p, timewt = "n/G2")), no_se = "survival takes the censoring weights as known")
  },
  brier = function(cell, p) mean_loss(cell, (cell$y - p)^2),
  integrated_brier = function(cell, p) {
    claim <- cell$claim
    horizons <- ours[ours$metric == "n" & same(claim, c("in_period", "status")) & is.na(ours$level_code) & is.na(ours$bin), ]
    horizons <- horizons[order(horizons$horizon), c("horizon", "time_column", "censoring_column")]
    at <- function(i) metrics$brier(cell_of(modifyList(claim, horizons[i, ]), cell$d$period[1], cell$d$imputation[1]), p[, i])
    each <- lapply(seq_len(ncol(p)), at)
    widths <- diff(horizons$horizon)
    mean_of(each, (c(widths, 0) + c(0, widths)) / 2 / sum(widths))
  },
  scaled_brier = function(cell, p) {
    null <- completed(cell, (cell$y - metrics$observed(cell)$value)^2)
    if (is.null(null)) unchecked(COX_LIMIT)
    linear(outcome_ratio(cell, (cell$y - p)^2, null), -1, 1)
  },
  log_loss = function(cell, p) mean_loss(cell, -dbinom(cell$y, 1, p, log = TRUE)),
  mse = deviance_of(gaussian()),
  mae = function(cell, p) mean_loss(cell, abs(cell$y - p)),
  poisson_deviance = deviance_of(poisson()),
  gamma_deviance = deviance_of(Gamma()),
  tweedie_deviance = function(cell, p) {
    a <- 1 - cell$claim$power
    b <- 2 - cell$claim$power
    mean_loss(cell, 2 * (cell$y^b / (a * b) - ifelse(cell$y > 0, cell$y * p^a / a, 0) + p^b / b))
  },
  multiclass_brier = function(cell, p) ratio(cell, rowSums((outer(cell$d$status, seq_len(ncol(p)), "==") - p)^2)),
  multiclass_log_loss = function(cell, p) ratio(cell, -log(p[cbind(seq_len(nrow(p)), cell$d$status)])),
  net_benefit = at_threshold(function(tp, fp, fn, tn, odds) list(tp - fp * odds, tp + fp + fn + tn)),
  flagged = function(cell, p) ratio(cell, 1 * (p >= cell$claim$threshold)),
  sensitivity = at_threshold(function(tp, fn, ...) list(tp, tp + fn)),
  specificity = at_threshold(function(tn, fp, ...) list(tn, tn + fp)),
  ppv = at_threshold(function(tp, fp, ...) list(tp, tp + fp)),
  npv = at_threshold(function(tn, fn, ...) list(tn, tn + fn)),
  jeffreys_p = function(cell, p) result(pbeta(mean(p), sum(cell$y) + 0.5, sum(1 - cell$y) + 0.5)),
  t_test_p = function(cell, p) result(t.test(cell$y - p, alternative = "greater")$p.value)
)

difference <- function(first, second) {
  is_known <- !is.null(first$influence) && !is.null(second$influence)
  found <- result(first$value - second$value, if (is_known) first$influence - second$influence, first$no_se)
  if (!is.null(first$curve)) { # DeLong's paired variance
    shared <- suppressWarnings(pROC::cov(first$curve, second$curve)) * max(first$scale, 1)^2
    found$se <- sqrt(max(first$se^2 + second$se^2 - 2 * shared, 0))
  }
  found
}

# ---- One result of the report ----

POOLED <- "^(pooled|new_level|tau|levels)_"
NO_CALL <- "this script has no package's call for it"

in_one_imputation <- function(imputation, claim, period) {
  cell <- cell_of(claim, period, imputation)
  cell$claim <- claim
  of <- function(columns) {
    p <- if (!is.na(columns)) drop(as.matrix(cell$d[strsplit(columns, " ")[[1]]]))
    remembered(cell, paste(claim$metric, columns, claim$threshold), metrics[[claim$metric]](cell, unname(p)))
  }
  found <- of(claim$prediction)
  if (!is.na(claim$against)) found <- difference(found, of(claim$against))
  with_se(found, cell)
}

in_period <- function(period, claim) {
  if (is.null(metrics[[claim$metric]])) unchecked(NO_CALL)
  each <- lapply(seq_along(cohorts[[period]]), in_one_imputation, claim, period)
  found <- each[[1]]
  if (length(each) == 1) return(found)
  if (endsWith(claim$metric, "_p")) unchecked("mice does not pool these p-values")
  errors <- unlist(lapply(each, `[[`, "se"))
  has_errors <- length(errors) == length(each)
  pooled <- mice::pool.scalar(vapply(each, `[[`, 0, "value"), if (has_errors) errors^2 else rep(1, length(each)))
  found$value <- pooled$qbar
  found$se <- if (has_errors) sqrt(pooled$t)
  found$leeway <- range(1, unlist(lapply(each, `[[`, "leeway")))
  found
}

same <- function(claim, columns) Reduce(`&`, lapply(columns, function(name) ours[[name]] %in% claim[[name]]))

# metafor pools the report's own results for the levels or periods. Each is checked by itself.
pooled <- function(claim) {
  measure <- sub(POOLED, "", claim$metric)
  is_part <- same(claim, c("status", "horizon", "subgroup_column", "bin", "against")) & !is.na(ours$in_period)
  if (is.na(claim$in_period)) is_part <- is_part & ours$in_period >= claim$pooled_from
  if (!is.na(claim$subgroup_column)) is_part <- is_part & !is.na(ours$level_code)
  parts <- ours[is_part & ours$metric == measure & ours$prediction %in% claim$prediction, ]
  events <- ours[is_part & ours$metric == "events", ]
  events <- events$estimate[paste(events$in_period, events$level_code) %in% paste(parts$in_period, parts$level_code)]
  if (measure == "oe_ratio" && (has("amount") || min(events) < max(20, 4 * nrow(parts)))) {
    unchecked("for few events in a level, or amounts, the report may fit a Poisson-normal model by REML, which metafor lacks")
  }
  scale <- make.link(switch(measure, oe_ratio = "log", auc = "logit", "identity"))
  parts <- parts[!is.na(parts$se) & parts$se > 0 & !(measure == "auc" & parts$estimate %in% 0:1), ]
  y <- scale$linkfun(parts$estimate)
  control <- list(threshold = 1e-14, maxiter = 10000, stepadj = 0.5, ll0check = FALSE)
  fit <- metafor::rma(y, sei = parts$se / scale$mu.eta(y), test = "adhoc", control = control)
  switch(sub(paste0("_", measure), "", claim$metric),
    levels = result(fit$k),
    tau = c(result(sqrt(fit$tau2)), slack = TOLERANCE),
    c(result(scale$linkinv(c(fit$beta))), se = fit$se * scale$mu.eta(c(fit$beta)))
  )
}

over_periods <- function(claim) {
  values <- function(metric) {
    claim$metric <- metric
    of <- function(period) tryCatch(in_period(period, claim)$value, unchecked = function(why) NULL)
    unlist(lapply(claim$pooled_from:length(cohorts), of))
  }
  overlap <- "no package allows for the periods' overlapping windows"
  if (claim$overlaps == "True" && claim$metric == "normal_test_p") unchecked(overlap)
  found <- switch(claim$metric,
    long_run_observed = result(mean(values("observed"))),
    long_run_predicted = result(mean(values("predicted"))),
    pooled_oe_ratio = result(mean(values("observed")) / mean(values("predicted")), no_se = "it allows for runs of bad periods by a rule that no package has"),
    normal_test_p = result(pnorm(-t.test(values("residual"))$statistic)),
    if (grepl(POOLED, claim$metric)) pooled(claim) else unchecked(NO_CALL)
  )
  if (claim$overlaps == "True") result(found$value, no_se = overlap) else found
}

recomputed <- function(claim) {
  if (is.na(claim$in_period)) return(over_periods(claim))
  if (grepl(POOLED, claim$metric)) return(pooled(claim))
  in_period(claim$in_period, claim)
}

compared <- function(claim) {
  line <- list(value = NA, se = NA, estimate_check = "unchecked", se_check = if (is.na(claim$se)) "" else "unchecked", why = "")
  found <- tryCatch(recomputed(claim), error = identity)
  if (inherits(found, "error")) { # any other error is a failure: nothing may pass unseen
    if (!inherits(found, "unchecked")) line$estimate_check <- "FAILED"
    return(modifyList(line, list(why = conditionMessage(found))))
  }
  verdict <- function(is_close) if (isTRUE(is_close)) "agrees" else "DISAGREES"
  rounding <- 1e-11 * max(1, abs(claim$estimate))
  line$value <- found$value
  slack <- max(TOLERANCE * c(abs(claim$estimate), claim$se), found$slack, rounding, na.rm = TRUE)
  line$estimate_check <- verdict(abs(found$value - claim$estimate) <= slack)
  if (is.na(claim$se)) return(line)
  if (is.null(found$se)) return(modifyList(line, list(why = paste("standard error:", found$no_se))))
  allowed <- found$se * or_one(found$leeway) * (1 + c(-1, 1) * max(found$tolerance, SE_TOLERANCE)) + c(-1, 1) * rounding
  line$se <- found$se
  if (!is.null(found$may_exceed) && isTRUE(claim$se > allowed[2])) {
    return(modifyList(line, list(why = paste("standard error:", found$may_exceed))))
  }
  line$se_check <- verdict(claim$se >= allowed[1] && claim$se <= allowed[2])
  if (diff(or_one(found$leeway)) > SE_TOLERANCE) line$allowed <- sprintf("  (%.4f to %.4f times R's is allowed)", found$leeway[1], found$leeway[2])
  line
}

# ---- The comparison ----

place_of <- function(claim) {
  parts <- unlist(claim[c("period", "model", "versus", "event", "horizon", "subgroup", "level", "bin", "threshold")])
  parts <- parts[!is.na(parts)]
  if (length(parts)) gsub("[[:cntrl:]]", " ", paste(names(parts), parts, collapse = ", ")) else "all rows"
}
digits <- function(x) if (is.na(x)) "" else format(x, digits = 7)
layout <- "  %-24s %13s %13s %-9s %13s %13s %s\n"

places <- vapply(seq_len(nrow(ours)), function(i) place_of(ours[i, ]), "")
lines <- vector("list", nrow(ours))
cat(sprintf(layout, "", "Report", "R", "", "Report's SE", "R's SE", ""))
for (place in unique(places)) {
  cat(place, "\n", sep = "")
  for (i in which(places == place)) {
    claim <- as.list(ours[i, ])
    lines[[i]] <- line <- compared(claim)
    cat(sprintf(
      layout, claim$metric, digits(claim$estimate), digits(line$value), line$estimate_check,
      digits(claim$se), digits(line$se), paste0(line$se_check, line$allowed)
    ))
  }
}

field <- function(name) vapply(lines, `[[`, "", name)
listed <- function(heading, texts) if (length(texts)) cat("\n", heading, "\n", paste0("  ", texts, "\n"), sep = "")
checks <- cbind(estimates = field("estimate_check"), `standard errors` = field("se_check"))
is_wrong <- rowSums(checks == "DISAGREES" | checks == "FAILED") > 0
counts <- table(paste0(ours$metric, ": ", field("why"))[rowSums(checks == "unchecked") > 0 & !is_wrong])
listed("Unchecked:", sprintf("%s (%d)", names(counts), counts))
listed("Not confirmed:", paste(ours$metric, "for", places, field("why"))[is_wrong])
cat("\n")
for (kind in colnames(checks)) {
  count <- function(...) sum(checks[, kind] %in% c(...))
  cat(sprintf("Of the %s, %d agree, %d disagree and %d are unchecked.\n", kind, count("agrees"), count("DISAGREES", "FAILED"), count("unchecked")))
}
used <- intersect(c("survival", "survey", "pROC", "prodlim", "metafor", "mice"), loadedNamespaces())
cat(R.version.string, "with", paste(used, vapply(used, function(name) format(packageVersion(name)), ""), collapse = ", "), "\n")
if (any(is_wrong)) stop("R does not confirm the report.", call. = FALSE)
