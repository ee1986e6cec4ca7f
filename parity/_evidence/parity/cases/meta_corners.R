# The same analyses as meta_corners.py, by metafor, with the documented defaults and bounds written out.

in_metafor <- function(inputs) setNames(inputs, c(events1 = "ai", n1 = "n1i", events2 = "ci", n2 = "n2i", events = "xi",
  n = "ni", time = "ti", alpha = "ai", items = "mi")[names(inputs)])

bounded_limits <- function(measure, inputs) {
  effects <- do.call(metafor::escalc, c(measure, in_metafor(inputs))); reach <- qnorm(0.975) * sqrt(effects$vi)
  ends <- switch(measure, AS = c(-1, 1) * pi / 2, PR = 0:1, PLN = c(-Inf, 0), PAS = c(0, pi / 2), IR = , IRS = c(0, Inf),
    ARAW = , AHW = c(-Inf, 1), c(-1, 1))
  pmin(pmax(c(effects$yi - reach, effects$yi + reach), ends[1]), ends[2])
}

# Tables are sparse if a count is 0, or if half of them have a count below 5.
beside_sparse_tables <- function(measure, counts) {
  least <- with(counts, if (measure == "IRR") pmin(events1, events2) else pmin(events1, n1 - events1, events2, n2 - events2))
  if (min(least) > 0 && mean(least < 5) < 0.5) return(NA)
  names(counts) <- if (measure == "IRR") c("x1i", "t1i", "x2i", "t2i") else c("ai", "n1i", "ci", "n2i")
  with(do.call(metafor::rma.mh, c(as.data.frame(counts), measure = measure)), unname(c(beta, ci.lb, ci.ub)))
}

diagnostics_by_default <- function(studies) {
  fit <- model(studies, method = "DL", test = "z"); of <- function(type) metafor::fsn(studies$yi, studies$vi, type = type)
  bare(list(fail_safe = c(metafor::fsn(fit)$fsnum, of("Rosenthal")$fsnum, of("Rosenberg")$fsnum),
    rosenthal_pvalue = of("Rosenthal")$pval, to_a_target = c(metafor::fsn(fit, target = -0.1)$fsnum, Inf),
    cumulative = metafor::cumul(fit, order = studies$year)$estimate, profile = 20, permutations = 1 + 9999))
}

influential_studies <- function(studies, ...) as.vector(stats::influence(model(studies, ...))$is.infl)

undetermined_refits <- function(studies, moderators, method) sapply(sort(unique(studies$site)), function(out) {
  rest <- studies[studies$site != out, ]
  if (sd(rest[[moderators]]) == 0 || nrow(rest) < 2 + (method != "EE")) NA else model(rest, moderators, method = method)$beta[2]
})

rank_test_limits <- function(yi, vi) with(metafor::ranktest(yi, vi), unname(c(tau, pval)))

forms_of_reports <- function(studies, tables) {
  reported <- function(label, rows = 1:3) c(as.list(studies$se[rows]^2), label, "se")
  exact <- function(source) c(as.list(agreement_effects(tables)$variance), "Study 2", source)
  list(labelled = reported("c"), columns = reported("Study 3"), records = reported("Study 3"), records_by_name = reported("c"),
    one = reported("Study 1", 1), rows = exact("result"), column_of_tables = exact("table"))
}

cut_at_one <- function(studies, scale, fill = FALSE) {
  if (scale != "raw") return("")
  fit <- model(transform(studies, yi = kappa, vi = se^2), method = "DL", test = "z")
  if (fill) fit <- metafor::trimfill(fit, "right", ilim = c(-1, 1))
  pooled <- predicted(fit, NULL, fit$k - 2); rows <- with(studies, which(abs(kappa) + qnorm(0.975) * se > 1))
  paste(collapse = "; ", c(if (max(abs(pooled$ci)) > 1) "the confidence interval", if (max(abs(pooled$pi)) > 1) "the prediction interval",
    if (length(rows)) paste0("the interval of study ", rows[1], if (length(rows) > 1) sprintf(" and %d more", length(rows) - 1)),
    if (fill && any(fit$yi == 1)) sprintf("%d of %d filled studies", sum(fit$yi == 1), fit$k0)))
}

# Every corner of the box of inputs that round to the reported ones. A kappa goes no higher than 1.
rounded_reports <- function(studies, moved, method, moderators = NULL) {
  corners <- rbind(0, as.matrix(expand.grid(rep(list(c(-1, 1)), sum(moved > 0))))); columns <- c("kappa", "se", "p0")
  found <- apply(corners, 1, function(corner) {
    studies[columns] <- studies[columns] + 0.999 * replace(moved, moved > 0, moved[moved > 0] * corner)
    fit <- model(on_scale(transform(studies, kappa = pmin(kappa, 1)), "raw"), moderators, method = method, test = "z")
    c(if (is.null(moderators)) pmin(c(fit$beta, fit$ci.lb, fit$ci.ub), 1) else fit$beta, fit$tau2, fit$I2, fit$QE)
  })
  unname(cbind(found[, 1], apply(found, 1, min), apply(found, 1, max)))
}

nested_by_default <- function(studies) {
  fit <- function(data = studies, ...) nested_model(data, groups = "site", ...); lone <- fit(within = FALSE)
  held <- fit(sigma2 = c(0, NA)); without <- lapply(unique(studies$site), function(out) fit(studies[studies$site != out, ], within = FALSE))
  bare(list(cooks_distance = cooks.distance(lone, cluster = studies$site), labels = paste(seq_along(without)),
    tests = 2 * (c(logLik(fit())) - sapply(list(model(studies), held, lone), logLik)),
    effects = metafor::ranef(lone)[[1]]$intrcpt, limits_without = sapply(without, "[[", "ci.lb")))
}

aggregated_proportions <- function(events, n, clusters)
  bare(as.list(aggregate(metafor::escalc("PLO", xi = events, ni = n), cluster = clusters, rho = 0.5)[c("yi", "vi")]))

reports_by_default <- function(studies) {
  studies <- transform(on_scale(studies, "raw"), row = seq_along(site))
  V <- metafor::vcalc(vi, cluster = site, obs = row, rho = 0.6, data = studies)
  list(slopes = rep(model(studies, "trained", method = "DL")$beta[2], 2),
    dependent = c(metafor::rma.mv(yi, V, random = ~ 1 | site / row, data = studies, control = list(rel.tol = 1e-13, sing.tol = 1e-15))$beta))
}
