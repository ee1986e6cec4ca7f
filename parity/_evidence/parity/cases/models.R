# The native models, with the native defaults, by metafor. `moderators`, `weights` and the like name columns.

tight <- list(threshold = 1e-14, tol = 1e-15, maxiter = 10000, stepadj = 0.7)
design <- function(studies, moderators, intercept = TRUE) {
  for (name in names(Filter(is.character, studies)))
    studies[[name]] <- factor(studies[[name]], sort(unique(studies[[name]]), method = "radix"))
  model.matrix(reformulate(c("1", moderators), intercept = intercept), model.frame(~., studies, na.action = na.pass))
}
model <- function(studies, moderators = NULL, intercept = TRUE, method = "REML", weights = NULL, tau2 = NULL,
                  test = if (method %in% c("EE", "FE", "CE")) "z" else "adhoc", confidence_level = 0.95,
                  nan_policy = "raise", by_se = FALSE) {
  if (nan_policy == "omit") studies <- na.omit(studies[c("yi", "vi", moderators, weights)])
  arguments <- list(yi = studies$yi, vi = studies$vi, method = method, test = test, level = 100 * confidence_level,
    control = tight, intercept = is.null(moderators))
  arguments$mods <- if (!is.null(moderators)) design(studies, moderators, intercept)
  arguments$weights <- if (!is.null(weights)) studies[[weights]]
  arguments$tau2 <- tau2
  do.call(metafor::rma, arguments)
}
nested_model <- function(studies, moderators = NULL, intercept = TRUE, groups = "arm", within = TRUE, method = "REML",
                         sigma2 = NULL, test = "t", confidence_level = 0.95, nan_policy = "raise", by_se = FALSE) {
  if (nan_policy == "omit") studies <- na.omit(studies)
  studies$row <- seq_len(nrow(studies))
  arguments <- list(yi = studies$yi, V = studies$vi, data = studies, method = method, test = test,
    random = as.formula(paste("~ 1 |", paste(c(groups, if (within) "row"), collapse = "/"))),
    dfs = if (test == "t") "contain" else "residual", level = 100 * confidence_level, intercept = is.null(moderators),
    control = list(rel.tol = 1e-13, sing.tol = 1e-15))
  arguments$mods <- if (!is.null(moderators)) design(studies, moderators, intercept)
  arguments$sigma2 <- sigma2
  do.call(metafor::rma.mv, arguments)
}
bare <- function(x) rapply(x, function(each) if (is.matrix(each)) unname(each) else as.vector(each), how = "replace")
limits <- function(low, high) if (length(low) > 1) list(low, high) else c(low, high)
inference <- function(fit) list(estimate = c(fit$beta), se = fit$se, statistic = fit$zval, pvalue = fit$pval,
  ci = limits(fit$ci.lb, fit$ci.ub), confidence_level = 1 - fit$level)
joint <- function(fit) list(statistic = fit$QM, pvalue = fit$QMp)
described <- function(fit) bare(c(inference(fit), list(
  coefficients = c(fit$beta), covariance = fit$vb, k = fit$k, q = fit$QE, q_df = fit$k - fit$p, q_pvalue = fit$QEp,
  df = if (fit$test != "z") unique(fit$ddf), omnibus = joint(fit), yi = fit$yi, vi = fit$vi, fitted = fitted(fit),
  residuals = residuals(fit), leverage = hatvalues(fit), n_parameters = fit$parms,
  fit_statistics = metafor::fitstats(fit)[, 1], unrestricted = metafor::fitstats(fit, REML = FALSE)[, 1])))

# The prediction interval of Riley, Higgins and Deeks (2011), on one degree of freedom fewer.
predicted <- function(fit, x, df, tau2 = fit$tau2, level = 1 - fit$level) {
  found <- if (is.null(x)) predict(fit, level = 100 * level) else predict(fit, newmods = x, level = 100 * level)
  reach <- qt((1 + level) / 2, max(df, 1)) * sqrt(found$se^2 + tau2); has_pi <- df > 0 && !fit$method %in% c("EE", "FE", "CE")
  bare(list(estimate = found$pred, se = found$se, ci = limits(found$ci.lb, found$ci.ub), confidence_level = level,
    pi = if (has_pi) limits(found$pred - reach, found$pred + reach), pi_df = if (has_pi) df))
}

fit <- function(studies, ...) {
  fit <- model(studies, ...); reach <- qnorm(1 - fit$level / 2) * sqrt(fit$vi)
  c(described(fit), bare(list(
    tau2 = fit$tau2, tau = sqrt(fit$tau2), variance_components = fit$tau2, i2 = fit$I2, h2 = fit$H2,
    r2 = do.call(model, modifyList(list(studies = studies, ...), list(intercept = TRUE)))$R2,  # also for group means
    tau2_se = if (!fit$tau2.fix) fit$se.tau2, weights = weights(fit), n_input = nrow(studies),
    independent_df = fit$k - fit$p, omitted = sum(which(!complete.cases(studies))),
    raw_weights = if (is.null(fit$weights)) 1 / (fit$vi + fit$tau2) else fit$weights,
    own_limits = list(fit$yi - reach, fit$yi + reach), pearson = residuals(fit, "pearson"),
    prediction = predicted(fit, NULL, fit$k - fit$p - !fit$tau2.fix))))
}
prediction <- function(studies, at = NULL, at_level = 0.95, form = NULL, moderators = NULL, ...) {
  fit <- model(studies, moderators, ...)
  x <- if (!is.null(at)) tail(design(rbind(studies[moderators], at[moderators]), moderators), nrow(at))
  predicted(fit, unname(x), fit$k - fit$p - 1, level = at_level)
}
refits <- function(fits) {
  each <- function(f) { found <- sapply(fits, f); if (is.matrix(found)) t(found) else found }
  of <- function(name) each(function(fit) c(fit[[name]]))
  bare(list(estimate = of("beta"), se = of("se"), statistic = of("zval"), pvalue = of("pval"), k = of("k"),
    ci = list(of("ci.lb"), of("ci.ub")), tau2 = of("tau2"), variance_components = of("tau2"), q = of("QE"),
    q_pvalue = of("QEp"), i2 = of("I2"), h2 = of("H2"), confidence_level = 1 - fits[[1]]$level))
}
fit_many <- function(studies, sets, ...) refits(apply(sets, 1, function(yi) model(replace(studies, "yi", list(yi)), ...)))
# The highest peak of the likelihood: the best point of a fine grid, and then the root of the score beside it.
likeliest <- function(sets, variances, method) {
  grid <- c(0, 10^seq(-7, 2, 0.02)); restricted <- method == "REML"
  found <- sapply(seq_len(nrow(sets)), function(set) {
    deviance <- function(tau2) {
      w <- 1 / outer(variances[set, ], tau2, "+"); y <- sets[set, ]
      colSums(w * y^2 - log(w)) - colSums(w * y)^2 / colSums(w) + restricted * log(colSums(w))
    }
    best <- which.min(deviance(grid))
    if (best == 1) 0 else uniroot(function(tau2) Im(deviance(tau2 + 1e-30i)) / 1e-30, grid[best + c(-1, 1)], tol = 1e-15)$root
  })
  list(together = found, alone = found[1:12])
}
influence <- function(studies, ...) {
  found <- stats::influence(model(studies, ...))
  bare(list(dfbetas = do.call(cbind, head(unclass(found$dfbs), found$p)), influential = found$is.infl,
    refit = c(model(studies[-1, ], ...)$beta), by_ml = model(studies, method = "ML", ...)$tau2))
}
leave_one_out <- function(studies, clusters, ...)
  refits(lapply(sort(unique(studies[[clusters]])), function(out) model(studies[studies[[clusters]] != out, ], ...)))
cumulative <- function(studies, order, collapse, ...) {
  steps <- if (collapse) studies[[order]] else rank(studies[[order]], ties.method = "first")
  refits(lapply(sort(unique(steps)), function(step) model(studies[steps <= step, ], ...)))
}

fit_nested <- function(studies, ...) {
  fit <- nested_model(studies, ...); w <- 1 / fit$vi; tau2 <- sum(fit$sigma2)
  typical <- (fit$k - fit$p) / (sum(w) - sum(diag(solve(crossprod(fit$X, w * fit$X), crossprod(w * fit$X)))))
  c(described(fit), bare(list(sigma2 = fit$sigma2, tau2 = tau2, i2_by_level = 100 * fit$sigma2 / (tau2 + typical),
    i2 = 100 * tau2 / (tau2 + typical), weights = if (fit$p == 1) weights(fit, "rowsum"), diagonal_weights = weights(fit),
    coefficient_df = if (fit$test != "z") fit$ddf, residual_se = rstandard(fit)$se,
    variance_interval = if (fit$p == 1 && !any(fit$vc.fix$sigma2))
      confint(fit, sigma2 = 1, level = 50, control = list(tol = 1e-9))$random[1, ],
    prediction = if (fit$test != "z") predicted(fit, NULL, min(fit$ddf) - 1, tau2))))
}

cluster_robust <- function(studies, clusters, adjust, ...) {
  fit <- model(studies, ...)
  how <- if (adjust == "CR2") list(clubSandwich = TRUE) else list(adjust = adjust)
  fit <- do.call(metafor::robust, c(list(fit, studies[[clusters]]), how))
  bare(c(inference(fit), list(df = unique(fit$ddf), omnibus = joint(fit), cluster_sizes = sort(fit$tcl))))
}

wald_test <- function(studies, contrasts, null = 0, ...) {
  fit <- model(studies, ...)
  if (is.character(contrasts)) contrasts <- diag(fit$p)[grep(contrasts, rownames(fit$beta)), ]
  test <- anova(fit, X = contrasts, rhs = rep_len(null, nrow(contrasts)))
  estimate <- c(contrasts %*% fit$beta) - null; df <- if (fit$test != "z") fit$ddf
  reach <- qt(1 - fit$level / 2, c(df, Inf)[1]) * test$se
  bare(list(estimate = estimate, se = c(test$se), statistic = c(test$zval), pvalue = c(test$pval), df = df,
    ci = limits(estimate - c(reach), estimate + c(reach)), confidence_level = 1 - fit$level, joint = joint(test)))
}

likelihood_ratio_test <- function(studies, first, second) {
  test <- anova(do.call(model, c(list(studies), first)), do.call(model, c(list(studies), second)))
  list(statistic = test$LRT, df = test$parms.f - test$parms.r, pvalue = test$pval, r2 = if (!is.na(test$R2)) test$R2)
}

# The observed data stand first. If there are enough resamples, each arrangement is taken once.
permutation_test <- function(studies, n_resamples, moderators = NULL, ...) {
  k <- nrow(studies); exact <- is.null(moderators) && 2^k <= n_resamples
  fits <- lapply(0:(if (exact) 2^k - 1 else n_resamples), function(draw) {
    u <- uniform(k)
    if (exact) studies$yi <- studies$yi * (1 - 2 * (draw %/% 2^(1:k - 1) %% 2))
    else if (draw > 0 && is.null(moderators)) studies$yi <- studies$yi * sign(u - 0.5)
    else if (draw > 0) studies[moderators] <- studies[order(u), moderators]
    model(studies, moderators, ...)
  })
  of <- function(name) unname(do.call(rbind, lapply(fits, function(fit) c(fit[[name]]))))
  share <- function(null) apply(abs(null), 2, function(each) mean(each >= each[1] - 1e-8))
  list(pvalue = share(of("zval")), omnibus_pvalue = share(of("QM")), exact = exact,
    null_coefficients = of("beta"), null_statistics = of("zval"), null_omnibus = c(of("QM")))
}

# The general method adds studies with the typical variance, whose effects have a mean of 0 and the spread that
# the model expects. metafor draws them at random. Its approximation is among the twin's cases.
fail_safe_n <- function(studies, kind, alpha = 0.05, target = NULL, exact = FALSE, ...) {
  fit <- model(studies, ...)
  if (kind == "general") {
    typical <- 1 / mean(1 / fit$vi); n <- 0; after <- fit
    while (if (is.null(target)) after$pval < alpha else abs(after$beta) > target) {
      n <- n + 1; added <- (1:n - (n + 1) / 2) * sqrt(12 * (typical + fit$tau2) / (n * (n + 1)))
      after <- model(rbind(studies[c("yi", "vi")], data.frame(yi = added, vi = typical)), ...)
    }
    return(bare(list(n = n, estimate = c(fit$beta), tau2 = fit$tau2, pvalue = fit$pval, alpha = alpha, target = c(target, NA)[1],
      estimate_after = c(after$beta), tau2_after = after$tau2, pvalue_after = after$pval)))
  }
  type <- c(rosenthal = "Rosenthal", orwin = "Orwin", rosenberg = "Rosenberg")[[kind]]
  arguments <- list(studies$yi, studies$vi, type = type, alpha = alpha); arguments$target <- target
  list(n = as.vector(do.call(metafor::fsn, arguments)$fsnum))
}

asymmetry <- function(studies, ...) {
  fit <- model(studies, ...); sloped <- model(transform(studies, inverse = 1 / n), "inverse", ...)
  ranks <- metafor::ranktest(fit)
  bare(list(slope = c(sloped$zval[2], sloped$pval[2], sloped$ddf), limit = c(sloped$beta[1], sloped$ci.lb[1], sloped$ci.ub[1]),
    by_variance = model(studies, "vi")$zval[2], n_missing = metafor::trimfill(fit, "left", maxiter = 10)$k0,
    ranks = c(ranks$tau, ranks$pval), exact = !anyDuplicated(fit$vi)))
}

# From counts to a pooled effect on its natural scale. Ratios leave out the studies with no events at all.
# The counts of two groups are sparse in every case, so the Mantel-Haenszel estimate stands beside the fit.
natural_scale <- function(measure, inputs, labels = NULL) {
  is_ratio <- measure %in% c("OR", "RR", "IRR")
  effects <- do.call(metafor::escalc, c(list(measure, drop00 = is_ratio), inputs)); kept <- !is.na(effects$yi)
  fit <- model(effects[kept, ], method = "DL"); sizes <- inputs$ni
  back <- function(x, n) switch(measure, OR = , RR = , IRR = , PLN = , IRLN = , ROM = exp(x), PLO = plogis(x),
    ZCOR = tanh(x), PAS = metafor::transf.iarcsin(x), PFT = metafor::transf.ipft(x, rep_len(n, length(x))),
    AHW = metafor::transf.iahw(x), ABT = metafor::transf.iabt(x), PR = pmin(pmax(x, 0), 1), RD = , COR = pmin(pmax(x, -1), 1), x)
  pooled <- predicted(fit, NULL, fit$k - 2); reach <- qnorm(0.975) * sqrt(effects$vi)
  sparse <- if (measure %in% c("OR", "RR", "RD", "IRR")) do.call(metafor::rma.mh, c(list(measure = measure), inputs))
  part <- function(rows) back(c(model(effects[kept, ][rows, ], method = "DL", test = "z")$beta), 1 / mean(1 / sizes[rows]))
  bare(list(limits = switch(measure, PR = , RD = , COR = back(pooled$ci), PAS = , PFT = pmin(pooled$ci, pi / 2), pooled$ci),
    by_effects = back(pooled$estimate, 1 / mean(1 / sizes)),
    refits = list(sapply(-(1:fit$k), part), sapply(1:fit$k, function(k) part(1:k))),
    pooled = back(c(pooled$estimate, pooled$ci, pooled$pi), 1 / mean(1 / sizes)), se = sqrt(effects$vi), known = kept,
    own = lapply(c(0, -1, 1), function(side) back(effects$yi + side * reach, sizes)), uninformative = !kept,
    mantel_haenszel = if (!is.null(sparse)) c(sparse$beta, sparse$se)))
}

pooled_tables <- function(name, counts, labels = NULL) {
  names(counts) <- c("ai", "n1i", "ci", "n2i")
  fit <- do.call(if (name == "peto") metafor::rma.peto else metafor::rma.mh, c(counts, level = 90))
  bare(c(inference(fit), list(weights = weights(fit), i2 = fit$I2, h2 = fit$H2, fit_statistics = metafor::fitstats(fit)[, 1],
    used = fit$not.na, z = rstandard(fit)$z, without = metafor::leave1out(fit)$estimate)))
}

# Each study's variance, by the table of docs/methods/pooling-agreement.md.
reported_variances <- function(studies, reported_level) with(studies, {
  half <- ifelse(ci_high == 1, kappa - ci_low, ifelse(ci_low == -1, ci_high - kappa, (ci_high - ci_low) / 2))
  ifelse(!is.na(se), se^2, ifelse(!is.na(half), (half / qnorm((1 + reported_level) / 2))^2, p0 * (1 - kappa)^2 / (n * (1 - p0))))
})
agreement_effects <- function(studies, weights = NULL, reported_level = 0.95, labels = NULL, form = NULL) {
  if (is.data.frame(studies)) found <- cbind(studies$kappa, reported_variances(studies, reported_level))
  else found <- t(sapply(studies, function(table) {  # psych's variance has the divisor n, and ours n - 1
    w <- 1 - abs(row(table) - col(table)) / (nrow(table) - 1); fit <- psych::cohen.kappa(table, w)
    n <- sum(table); if (is.null(weights)) c(fit$kappa, fit$var.kappa * n / (n - 1)) else c(fit$weighted.kappa, fit$var.weighted * n / (n - 1))
  }))
  reach <- qnorm(0.975) * sqrt(found[, 2])
  bare(list(kappa = found[, 1], variance = found[, 2], se = sqrt(found[, 2]),
    own_limits = list(pmax(found[, 1] - reach, -1), pmin(found[, 1] + reach, 1))))
}
on_scale <- function(studies, scale, reported_level = 0.95) {
  effects <- agreement_effects(studies, NULL, reported_level); z <- scale == "fisher-z"
  transform(studies, yi = if (z) atanh(kappa) else kappa, vi = effects$variance / if (z) (1 - kappa^2)^2 else 1)
}
pooling_options <- function(studies, scale = "raw", groups = NULL, moderators = NULL, reported_level = 0.95,
                            weights = NULL, labels = NULL, fill = NULL, correlation = 0, ...) {
  stopifnot(correlation == 0)
  studies <- if (is.data.frame(studies)) on_scale(studies, scale, reported_level)
    else with(agreement_effects(studies, weights), data.frame(yi = kappa, vi = variance))
  fit <- if (is.null(groups)) model(studies, moderators, ...) else nested_model(studies, moderators, groups = groups, ...)
  if (!is.null(fill)) {
    filled <- do.call(metafor::trimfill, c(list(model(studies, test = "z", ...), ilim = c(-1, 1)), fill))
    fit <- model(data.frame(yi = c(filled$yi), vi = filled$vi), ...)
  }
  x <- if (!is.null(moderators)) cbind(1, sort(unique(studies[[moderators]])))
  found <- if (is.null(groups)) predicted(fit, x, fit$k - fit$p - 1) else predicted(fit, x, min(fit$ddf) - 1, sum(fit$sigma2))
  back <- if (scale == "raw") function(x) pmin(pmax(x, -1), 1) else tanh
  c(rapply(found[c("estimate", "ci", "pi")], back, how = "replace"), list(filled = seq_len(fit$k) > nrow(studies)))
}

# Every corner of the box of inputs that round to the reported ones, a thousandth inside it.
rounding_sensitivity <- function(studies, scale, moved, decimals = NULL) {
  values <- as.matrix(studies[moved]); reach <- 0.999 * 0.5 * 10^-c(decimals, 2)[1]
  corners <- rbind(0, as.matrix(expand.grid(rep(list(c(-1, 1)), length(values)))))
  found <- apply(corners, 1, function(corner) {
    studies[moved] <- values + reach * corner; fit <- model(on_scale(studies, scale), method = "DL", test = "z")
    pooled <- c(fit$beta, fit$ci.lb, fit$ci.ub)
    c(if (scale == "raw") pooled else tanh(pooled), fit$tau2, fit$I2, fit$QE)
  })
  list(ranges = cbind(found[, 1], apply(found, 1, min), apply(found, 1, max)), decimals = rep(c(decimals, 2)[1], length(moved)))
}
