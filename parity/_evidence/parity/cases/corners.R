# The documented rules of the agreement functions, where the data leave their usual formulas nothing to do.

default_resamples <- function(name, ratings) 2000
nothing_to_test <- function(name, ratings, ...) list(statistic = 0, df = if (name == "rater_bias") 1 else 0, pvalue = 1)
least_sample_size <- function(...) 2

# The level of measurement that `summarize` takes. Codes of categories, and numbers with units, are refused.
likely_level <- function(ratings, categories = NULL) {
  values <- if (is.null(categories)) sort(unique(c(ratings))) else categories; q <- length(values)
  alpha <- function(distance) 1 - mean(distance(ratings[, 1], ratings[, 2])) /
    (sum(outer(c(ratings), c(ratings), distance)) / (length(ratings) * (length(ratings) - 1)))
  exact <- alpha(`!=`)
  if (is.character(values)) {
    stopifnot(!is.null(categories) || q <= 5 || exact >= 0.8 || !all(grepl("^[0-9]+ cm$", values)))
    return(if (is.null(categories)) "nominal" else "ordinal")
  }
  is_fine <- is.null(categories) && q > min(10, length(ratings) / 2) && diff(range(values)) > 20 * min(diff(values))
  if (q <= 20 && !is_fine) return("ordinal")
  stopifnot(any(values %% 1 > 0) || exact <= 0.3 || exact == 1 || 1 - alpha(function(x, y) (x - y)^2) <= (1 - exact) / 4)
  "interval"
}

least_limits <- function(ratings) {
  d <- ratings[, 1] - ratings[, 2]; a <- rowMeans(ratings); n <- length(d); z <- qnorm(0.975)
  reach <- qt(0.975, n - 1) * sd(d) * sqrt(1 / n + z^2 / (2 * (n - 1)))
  list(trend_pvalue = if (n > 2 && sd(d) * sd(a) > 0) cor.test(d, a)$p.value else NA,
    limits = mean(d) - z * sd(d) + c(0, -reach, reach))
}

# With no error, the variances are those of the effects that least squares recover.
exact_fit <- function(ratings) {
  effects <- dummy.coef(lm(c(ratings) ~ factor(row(ratings)) + factor(col(ratings))))
  v <- round(sapply(effects[-1], var), 20)
  unname(v[1] / sum(v))
}

labelled_groups <- function(ratings, by, form) unname(sapply(split(seq_along(by), by), function(rows) {
  x <- na.omit(ratings[rows, , drop = FALSE])
  if (nrow(x)) irr::kappa2(x)$value else NA
}))

widest_margin <- function(ratings) {
  scale <- sort(unique(c(ratings))); used <- apply(na.omit(ratings), 2, function(x) table(factor(x, scale)))
  widest <- order(-abs(used[, 1] - used[, 2]), rowSums(used))[1]
  unname(c(scale[widest], used[widest, ]))
}
