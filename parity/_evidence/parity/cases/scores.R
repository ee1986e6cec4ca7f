# The indices of docs/methods/consistency.md, over weights of the subjects, with their intervals.

# A ragged one-way layout has the effective number of ratings k, whose correction the influence values hold fixed.
mean_squares <- function(x, w, twoway) {
  sizes <- rowSums(!is.na(x)); means <- rowMeans(x, na.rm = TRUE); n <- sum(w); total <- sum(w * sizes)
  grand <- sum(w * sizes * means) / total; k <- (total - Re(sum(w * sizes^2) / total)) / (n - 1)
  within <- sum(w * rowSums((x - means)^2, na.rm = TRUE)); subjects <- sum(w * sizes * (means - grand)^2) / (n - 1)
  if (!twoway) return(list(n = n, k = k, S = subjects, E = within / (total - n), df = total - n))
  k <- ncol(x); raters <- n * sum((colSums(x * w) / n - grand)^2); df <- (n - 1) * (k - 1)
  list(n = n, k = k, S = subjects, R = raters / (k - 1), E = (within - raters) / df, df = df)
}
stepped_up <- function(rho, k) ifelse(1 + (k - 1) * rho > 0, k * rho / (1 + (k - 1) * rho), -Inf)

# The robust interval. `columns` holds the scores, and `pool` gives the limits that new raters would allow.
robust <- function(rho, k, slope, columns, means, variance, pool = NULL, centre = mean(means)) {
  n <- length(slope); between <- max(1 + (k - 1) * rho, 0); within <- max(1 - rho, 0)
  v <- 2 * k / ((k - 1) * (n - 1)); df <- n - 1
  if (between * within > 1e-12) {
    trust <- n / (n + 10); v <- v + trust * (variance_of(slope) * (k / (between * within))^2 - v)
    df <- min(df, 2 / (trust^2 * max(sum(slope^4) / sum(slope^2)^2 - 1 / n, 0)))
  }
  gaps <- lapply(columns, function(scores) diff(sort(unique(signif(scores, 12)))))
  step <- mean(sapply(Filter(length, gaps), function(gap)
    if (within < 1e-12) mean(gap) else if (min(gap) > 1e-5 * sum(gap)) min(gap) else 0))
  every <- unlist(columns); reach <- min(max(abs(means - centre)) + step, max(abs(every - mean(every))))
  unseen <- c(between = k * reach^2, within = step^2 / k) / (length(means) * variance)
  function(tail) {
    sampling <- expm1(min(-qt(tail, df) * sqrt(v), 50)); raters <- c(0, 0)
    if (!is.null(pool)) {
      ends <- pool(tail, step); ratio <- (1 + (k - 1) * ends) / (1 - ends)
      raters <- c(if (ends[2] < 1) within * ratio[2] - between else 0, between / ratio[1] - within)
    }
    more <- unname(sqrt((sampling * c(between, within))^2 + (0.6 * log(tail) * unseen)^2 + raters^2))
    b <- between + c(0, more[1]); w <- within + c(more[2], 0)
    pmin((b - w) / (b + (k - 1) * w), c(rho, 1))
  }
}

# Chi-square limits for how far the raters of the pool differ, in mean and in spread.
rater_pool <- function(x, ms, rho, variance) function(tail, step) with(ms, {
  spread <- 0
  if (!is.null(x)) {
    means <- rowMeans(x); loadings <- coef(lm(x - means ~ means))[2, ]
    spread <- max(sum(loadings^2) * sum((means - mean(means))^2) / (k - 1) - E, 0) / n
  }
  sapply((k - 1) / c(qchisq(tail, k - 1), qchisq(tail, k - 1, lower.tail = FALSE)), function(ratio) {
    by_means <- c(R / n * (ratio - 1), step * sqrt(max(R - E, 0) / (n * pi)) * (sqrt(ratio) - 1))
    growth <- by_means[which.max(abs(by_means))] + spread * (ratio - 1)
    rho * variance / (variance + max(growth, (E + (R - E) / n) * min(ratio - 1, 0)))
  })
})

# McGraw and Wong's (1996) test that a single rating has the correlation `null`, and their limits.
f_test <- function(ms, agreement, null) with(ms, {
  if (!agreement) return(list(f = S / E * (1 - null) / (1 + (k - 1) * null), df = df))
  a <- k * null / (n * (1 - null)) * R; b <- (1 + k * null * (n - 1) / (n * (1 - null))) * E
  list(f = S / (a + b), df = (a + b)^2 / (a^2 / (k - 1) + b^2 / df))
})
f_limits <- function(ms, agreement, rho) function(tail) with(ms, {
  if (rho > 1 - 1e-12) return(c(1, 1))
  df <- f_test(ms, agreement, rho)$df; S <- S / c(qf(tail, n - 1, df, lower.tail = FALSE), qf(tail, n - 1, df))
  (S - E) / (S + (k - 1) * E + if (agreement) k * (R - E) / n else 0)
})

# What every index does with its statistic `of`, its analytic limits and its classical p-value.
score_index <- function(x, used, of, analytic, classical, floor, null_value = 0, interval = "robust",
                        confidence_level = 0.95, n_resamples = 0, clusters = NULL, layout = NULL) {
  unit <- units_of(used, clusters)
  found <- list(estimate = of(rep(1, nrow(x))), n_subjects = nrow(x), n_ratings = sum(!is.na(x)), n_raters = ncol(x),
    null_value = null_value, range = c(min(floor, of(rep(1, nrow(x)))), 1), classical = if (is.null(clusters)) classical)
  by_unit <- function(of) drop(rowsum(slopes(of, seq_len(nrow(x))), unit))
  if (is_bootstrap(interval)) found <- c(found, bootstrapped(of, unit, interval, n_resamples))
  else if (!is.null(interval)) {
    found <- c(found, analytic(by_unit, sqrt(variance_of(by_unit(of)))))
    if (interval == "F") found$limits <- found$published
    else found$conventional <- if (is.null(found$published) || !is.null(clusters)) wald(found$estimate, found$se)
      else found$published
  }
  concluded(found, confidence_level)
}

icc <- function(ratings, model = "oneway", kind = "agreement", unit = "single", raters = "fixed", null_value = 0,
                whole_only = FALSE, ...) {
  twoway <- model == "twoway"; agreement <- twoway && kind == "agreement"; average <- unit == "average"
  if (twoway && !whole_only && any(rowSums(is.na(ratings)) %% ncol(ratings) > 0))
    return(gapped_icc(ratings, agreement, average, raters, null_value, ...))
  used <- if (twoway) complete.cases(ratings) else rowSums(!is.na(ratings)) > 0; x <- ratings[used, ]
  components <- function(w) with(mean_squares(x, w, twoway), c((S - E) / k, E + if (agreement) (R - E) / n else 0, k))
  single <- function(w) { v <- components(w); v[1] / (v[1] + v[2]) }
  of_mean <- function(w) { v <- components(w); v[1] / (v[1] + v[2] / v[3]) }
  ones <- rep(1, nrow(x)); ms <- mean_squares(x, ones, twoway); k <- ms$k
  rho <- single(ones); variance <- sum(components(ones)[1:2])
  in_unit <- function(limits) if (average) function(tail) stepped_up(limits(tail), k) else limits
  analytic <- function(by_unit, se) {
    columns <- if (twoway) asplit(x, 2) else list(x[!is.na(x)]); pool <- NULL
    if (agreement && raters == "random") {
      of_raters <- rho * max(ms$R - ms$E, 0) / ms$n / variance * sqrt(2 / (k - 1))
      se <- sqrt(se^2 + (of_raters * if (average) k / (1 + (k - 1) * rho)^2 else 1)^2)
      if (rho > 0) pool <- rater_pool(x, ms, rho, variance)
    }
    list(se = se, published = in_unit(f_limits(ms, agreement, rho)),
      limits = in_unit(robust(rho, k, by_unit(single), columns, rowMeans(x, na.rm = TRUE), variance, pool)))
  }
  test <- f_test(ms, agreement, if (average) null_value / (k - (k - 1) * null_value) else null_value)
  classical <- if (rho > 1 - 1e-12) 0 else pf(test$f, ms$n - 1, test$df, lower.tail = FALSE)
  score_index(x, used, if (average) of_mean else single, analytic, classical,
    if (average) -Inf else -1 / max(k - 1, 1), null_value, ...)
}

midranks <- function(x, w) apply(x, 2, function(scores) sign(outer(scores, scores, "-")) %*% w / 2)
covariances <- function(x, w) { x <- sweep(x, 2, colSums(x * w) / sum(w)); t(x * w) %*% x }
mean_correlation <- function(s) { r <- s / sqrt(outer(diag(s), diag(s))); mean(r[upper.tri(r)]) }
robust_of <- function(rho, slope, z)
  robust(rho, ncol(z), slope, asplit(z, 2), rowMeans(z), mean(apply(z, 2, var)))

cronbach_alpha <- function(ratings, standardized = FALSE, ...) {
  if (!standardized) return(icc(ratings, "twoway", "consistency", "average", whole_only = TRUE, ...))
  used <- complete.cases(ratings); x <- ratings[used, ]; n <- nrow(x); k <- ncol(x)
  single <- function(w) mean_correlation(covariances(x, w)); r <- single(rep(1, n))
  analytic <- function(by_unit, se)
    list(se = se, limits = function(tail) stepped_up(robust_of(r, by_unit(single), scale(x))(tail), k))
  score_index(x, used, function(w) k * single(w) / (1 + (k - 1) * single(w)), analytic,
    pf((1 + (k - 1) * r) / (1 - r), n - 1, (n - 1) * (k - 1), lower.tail = FALSE), -Inf, ...)
}

spearman_rho <- function(ratings, ...) {
  used <- complete.cases(ratings); x <- ratings[used, ]; n <- nrow(x); k <- ncol(x)
  of <- function(w) mean_correlation(covariances(midranks(x, w), w)); rho <- of(rep(1, n))
  analytic <- function(by_unit, se) list(se = se, limits = robust_of(rho, by_unit(of), scale(apply(x, 2, rank))),
    published = if (k == 2 && n > 3) function(tail) tanh(wald(atanh(rho), sqrt((1 + rho^2 / 2) / (n - 3)))(tail)))
  below <- pf((1 + (k - 1) * rho) / (1 - rho), n - 1 - 2 / k, (k - 1) * (n - 1 - 2 / k))
  score_index(x, used, of, analytic, 2 * min(below, 1 - below), -1 / (k - 1), ...)
}

kendall_w <- function(ratings, ...) {
  used <- complete.cases(ratings); x <- ratings[used, ]; n <- nrow(x); k <- ncol(x)
  of <- function(w) { s <- covariances(midranks(x, w), w); sum(s) / (k * sum(diag(s))) }
  single <- function(w) (k * of(w) - 1) / (k - 1)
  analytic <- function(by_unit, se) {
    limits <- robust_of(single(rep(1, n)), by_unit(single), apply(x, 2, rank))
    list(se = se, limits = function(tail) (1 + (k - 1) * limits(tail)) / k)
  }
  score_index(x, used, of, analytic, friedman.test(t(x))$p.value, 0, 1 / k, ...)
}

# From the moments, as Lin (1989, 2000) and Barnhart et al. (2002) define it.
lin_ccc <- function(ratings, ...) {
  used <- complete.cases(ratings); x <- ratings[used, ]; n <- nrow(x); k <- ncol(x); ones <- rep(1, n)
  whole <- function(w) {
    means <- colSums(x * w) / sum(w)
    (k - 1) * sum(diag(covariances(x, w))) / sum(w) + sum(outer(means, means, "-")^2) / 2
  }
  of <- function(w) { s <- covariances(x, w) / sum(w); (sum(s) - sum(diag(s))) / whole(w) }; rho <- of(ones)
  analytic <- function(by_unit, se) list(se = se,
    limits = robust(rho, k, by_unit(of), asplit(x, 2), rowMeans(x), whole(ones) * n / ((n - 1) * k * (k - 1))),
    published = if (k == 2) function(tail) {
      r <- cor(x)[2]; u2 <- unname(diff(colMeans(x)))^2 / prod(sqrt(diag(covariances(x, ones)) / n))
      v <- (1 - r^2) * rho^2 / ((1 - rho^2) * r^2) + (2 * rho^3 * (1 - rho) * u2 / r - rho^4 * u2^2 / (2 * r^2)) / (1 - rho^2)^2
      tanh(wald(atanh(rho), sqrt(v / (n - 2)))(tail))
    })
  ms <- mean_squares(x, ones, TRUE)
  score_index(x, used, of, analytic, pf(ms$S / ms$E, n - 1, ms$df, lower.tail = FALSE), -1 / (k - 1), ...)
}
