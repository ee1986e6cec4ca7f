# The same models as model_corners.py, by metafor or from their likelihoods.

over_time <- function(data, structure, ..., random = ~ time | study) metafor::rma.mv(yi, vi, random = random,
  struct = structure, data = data, ...)

held_structures <- function(data, structure, variance, correlation, tree = NULL) {
  stopifnot(correlation >= switch(structure, CS = , HCS = -1 / 2, CAR = 0, -1))
  fit <- if (is.null(tree)) over_time(data, structure, tau2 = variance, rho = correlation)
    else over_time(data, structure, tau2 = variance, rho = correlation, random = list(~ 1 | species, ~ time | study),
      R = list(species = as.matrix(tree)), Rscale = "none", sigma2 = 0.3)
  list(estimate = c(fit$beta), se = fit$se, tau2 = mean(diag(fit$M) - fit$vi), loglik = c(logLik(fit)))
}

# The restricted likelihood, at its best variance for each correlation that three levels allow.
structures_at_bounds <- function(data, structure) {
  ends <- switch(structure, CS = c(-1 / 2, 1), CAR = 0:1, c(-1, 1)); at <- if (structure == "AR") as.integer(factor(data$time)) else data$time
  lag <- abs(outer(at, at, "-")); if (structure == "CS") lag <- sign(lag)
  fit <- function(rho, tau2) {
    V <- diag(data$vi) + tau2 * outer(data$study, data$study, "==") * rho^lag; W <- solve(V); mean <- sum(W %*% data$yi) / sum(W)
    c(determinant(V)$modulus + log(sum(W)) + (data$yi - mean) %*% W %*% (data$yi - mean), mean)
  }
  best <- function(rho) optimize(function(tau2) fit(rho, tau2)[1], c(0, 3), tol = 1e-10)
  tried <- c(optimize(function(rho) best(rho)$objective, ends, tol = 1e-10)$minimum, ends)
  rho <- tried[which.min(sapply(tried, function(rho) best(rho)$objective) - c(0, 1e-9, 1e-9))]; tau2 <- best(rho)$minimum
  list(estimate = fit(rho, tau2)[2], variance_components = c(tau2, rho), on_boundary = c(FALSE, rho %in% ends))
}

few_sites <- function(studies, site) {
  fit <- nested_model(cbind(studies, site), groups = "site", sigma2 = c(0.1, 0.1))
  c(predicted(fit, NULL, length(unique(site)) - 2, 0.2)$pi, if (max(site) < 2) NA)
}

bounded_tables <- function(measure, counts) with(
  suppressWarnings(metafor::rma.mh(ai = counts$events1, n1i = counts$n1, ci = counts$events2, n2i = counts$n2, measure = measure)),
  bare(list(estimate = c(beta), ci = pmin(c(ci.lb, ci.ub), 1), omitted = which(!not.na))))

# Fisher's noncentral hypergeometric distribution, summed over every count that a table allows.
conditional_odds <- function(tables) {
  tables <- subset(tables, events1 + events2 > 0)
  moments <- function(log_odds) rowSums(sapply(split(tables, seq_len(nrow(tables))), function(table) with(table, {
    x <- 0:(events1 + events2); logs <- dhyper(x, n1, n2, max(x), log = TRUE) + log_odds * x; p <- proportions(exp(logs - max(logs)))
    c(events1 - sum(p * x), sum(p * (x - sum(p * x))^2))
  })))
  estimate <- uniroot(function(at) moments(at)[1], c(-5, 5), tol = 1e-12)$root; se <- moments(estimate)[2]^-0.5
  list(estimate = estimate, se = se, pvalue = 2 * pnorm(-abs(estimate) / se), k = nrow(tables))
}

many_moderators <- function(sets, vi, moderators)
  refits(apply(sets, 1, function(yi) metafor::rma(yi, vi, mods = moderators, control = tight)))[c("estimate", "tau2")]

# With one accuracy and classes of one size, the label is that of the majority.
latent_labels <- function(ratings) c(1, NA, 2)[2 + sign(rowSums(ratings - 1.5, na.rm = TRUE))]

# Too many cells to list, so each batch of ten tables draws its subjects' classes, and then their ratings.
latent_many_raters <- function(ratings, n_resamples) {
  n <- nrow(ratings); raters <- seq_len(ncol(ratings)); fitted <- function(x) em(x, rep(1, n), "one_accuracy")
  statistic <- function(x, fit = fitted(x)) sum(combn(raters, 2, function(two) {
    seen <- table(factor(x[, two[1]], 1:2), factor(x[, two[2]], 1:2))
    expected <- n * crossprod(fit$sizes * fit$confusion[[two[1]]], fit$confusion[[two[2]]])
    sum(((seen - expected)^2 - seen) / expected) + 1
  }))
  null <- fitted(ratings)
  simulated <- unlist(lapply(c(10, n_resamples - 10), function(size) {
    class <- 1 + (uniform(size * n) >= null$sizes[1])
    x <- 1 + (matrix(uniform(size * n * length(raters)), size * n, byrow = TRUE) >= null$confusion[[1]][class, 1])
    sapply(seq_len(size), function(table) statistic(x[(table - 1) * n + 1:n, ]))
  }))
  list(statistic = statistic(ratings, null), pvalue = (1 + sum(simulated >= statistic(ratings, null))) / (n_resamples + 1), chi2_pvalue = NA)
}

default_replications <- function() 100
