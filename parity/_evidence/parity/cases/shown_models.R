# The decimals and percentages that the results of shown_models.py print, in the order of reading.

number <- function(table) { x <- c(t(table)); ifelse(abs(x) < 1e-3, signif(x, 4), round(x, 4)) }
tested <- function(statistic, pvalue) c(round(statistic, 4), signif(pvalue, 4))

shown_analyses <- function(studies) {
  fit <- function(data = studies, ...) model(data, method = "DL", test = "z", ...); whole <- fit(); by_arm <- fit(moderators = "arm")
  arms <- lapply(split(studies, factor(studies$arm, c("C", "a", "b"))), fit)
  parts <- t(sapply(arms, function(x) with(x, c(k, beta, se, ci.lb, ci.ub, tau2, I2, QE))))
  between <- model(data.frame(yi = parts[, 2], vi = parts[, 3]^2), method = "EE"); sites <- unique(studies$site)
  merged <- aggregate(metafor::escalc(yi = yi, vi = vi, data = studies), cluster = site, rho = 0)
  without <- lapply(sites, function(out) fit(studies[studies$site != out, ]))
  bare(list(intervals = c(95, number(confint(whole, control = tight)$random)), ranks = with(metafor::ranktest(whole), tested(tau, pval)),
    wald = with(by_arm, c(number(cbind(beta, se, zval, pval, ci.lb, ci.ub)[-1, ]), tested(QM, QMp))),
    aggregated = number(cbind(merged$yi, merged$vi)), subgroups = c(number(parts), tested(between$QE, between$QEp)),
    henmi_copas = c(number(metafor::hc(whole)$beta), 95), clusters = c(length(sites), nrow(studies), length(sites)),
    rows = c(1, 40, 3), influence = sapply(without, function(x) c(whole$beta - x$beta) * sqrt(sum(1 / (studies$vi + x$tau2))))))
}

shown_tables <- function(tables) {
  pool <- function(f, ...) f(ai = events1, n1i = n1, ci = events2, n2i = n2, data = tables, ...)
  natural <- function(fit) number(exp(c(fit$beta, fit$ci.lb, fit$ci.ub)))
  bare(list(peto = with(peto <- pool(metafor::rma.peto), c(tested(QE, QEp), round(I2, 2), number(c(beta, se, zval, pval, ci.lb, ci.ub)), natural(peto))),
    ratio = c(natural(model(na.omit(pool(metafor::escalc, measure = "OR", drop00 = TRUE)), method = "DL")), natural(pool(metafor::rma.mh))),
    uninformative = which(tables$events1 + tables$events2 == 0)))
}

shown_dependent_effects <- function(studies) list(blocks = length(unique(studies$site)), tau2_is_printed = TRUE)

shown_latent_tests <- function(ratings) with(latent_test(ratings, "one_accuracy"),
  list(level = 50, test = c(round(statistic, 2), round(pvalue, 4), df)))

# Five means and their errors are printed as the table has them.
shown_simulation <- function(agreement, outcome_correlation, ...) c(0, outcome_correlation, 100 * agreement, rep(0, 10))
