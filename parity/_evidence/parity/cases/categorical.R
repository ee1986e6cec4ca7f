# The coefficients of docs/methods/agreement.md, each as one less the ratio of two disagreements, and the
# intervals of docs/methods/intervals.md.

disagreements <- function(scale, weights) {
  if (is.matrix(weights)) return(1 - weights)
  gap <- abs(outer(scale, scale, "-")); sums <- outer(scale, scale, "+")
  places <- abs(outer(rank(scale), rank(scale), "-"))
  d <- switch(if (is.null(weights)) "nominal" else weights,
    identity = , nominal = sign(gap), linear = gap, interval = , quadratic = gap^2, radical = sqrt(gap),
    ordinal = places * (places + 1), ratio = (gap / sums)^2, circular = sin(pi * gap / (max(gap) + 1))^2,
    bipolar = gap^2 / ((sums - 2 * min(scale)) * (2 * max(scale) - sums)))
  diag(d) <- 0
  d / max(d, 1e-300)
}
between <- function(d, a, b = a) sum(a * (d %*% b))
# The variance of the disagreement of two independent ratings that neither rating explains alone.
interaction <- function(d, a, b = a)
  between((d - outer(drop(d %*% b), drop(a %*% d), "+") + between(d, a, b))^2, a, b)

definition <- function(x, coefficient, categories = NULL, weights = NULL, level = NULL, kind = "pairwise",
                       tolerance = 0) {
  scale <- if (is.null(categories)) sort(unique(c(x))) else categories; q <- length(scale)
  stopifnot(x %in% c(scale, NA), !anyDuplicated(scale))
  family <- switch(coefficient, scott_pi = "fleiss_kappa", quatto_s = "brennan_prediger", coefficient)
  by_ranks <- identical(level, "ordinal")
  unanimous <- kind == "unanimous" || (family == "hubert_kappa" && is.null(weights))
  d <- disagreements(scale, if (is.null(level)) weights else level)
  if (tolerance > 0) d <- 1 * (round(abs(outer(scale, scale, "-")), 12) > tolerance)
  given <- rowSums(!is.na(x))
  used <- given >= switch(family, fleiss_kappa = , gwet_ac = , conger_kappa = 1, hubert_kappa = ncol(x), 2)
  chose <- lapply(seq_len(ncol(x)), function(r) 1 * (outer(x[used, r], scale, "==") & !is.na(x[used, r])))
  counts <- Reduce("+", chose); sizes <- rowSums(counts); paired <- sizes > 1; n <- sum(used)
  pairs <- pmax(sizes * (sizes - 1), 1); raters <- combn(ncol(x), 2, simplify = FALSE)
  within_by <- function(d) rowSums(counts %*% d * counts) / pairs
  within <- if (unanimous) sign(within_by(d)) else within_by(d)
  say <- if (family == "krippendorff_alpha") sizes else paired
  whole <- if (family == "krippendorff_alpha") sizes else 1 + 0 * sizes
  shares <- function(m, w) colSums(m * w) / sum(m * w)
  prevalence <- function(w) shares(counts / sizes * whole, w)
  midranks <- function(p) { at <- drop((outer(scale, scale, ">") + diag(q) / 2) %*% p); outer(at, at, "-")^2 }
  tables <- function(w) lapply(raters, function(two) crossprod(chose[[two[1]]] * w, chose[[two[2]]]))
  by_chance <- function(table) between(d, rowSums(table), colSums(table)) / sum(table)^2
  parts <- function(w) {
    p <- prevalence(w); own <- lapply(chose, shares, w)
    if (by_ranks) { d <- midranks(p); d <- d / max(Re(d)[Re(p) > 0, Re(p) > 0]); within <- within_by(d) }
    c(sum(w * say * within) / sum(w * say), switch(family,
      percent_agreement = 1, brennan_prediger = mean(d), fleiss_kappa = , krippendorff_alpha = between(d, p),
      gwet_ac = 1 - sum(1 - d) * sum(p * (1 - p)) / (q * (q - 1)),
      if (unanimous) 1 - sum(Reduce("*", own))
      else mean(sapply(raters, function(two) between(d, own[[two[1]]], own[[two[2]]])))))
  }
  linearised <- function(w) { both <- parts(w); 1 - both[1] / both[2] }
  if (family == "light_kappa") {
    parts <- function(w) rowMeans(sapply(tables(w), function(t) c(sum(d * t) / sum(t), by_chance(t))))
    linearised <- function(w) mean(sapply(tables(w), function(t) 1 - sum(d * t) / sum(t) / by_chance(t)))
  }
  # Alpha draws its two ratings without replacement, which the influence values leave out, as Gwet's do.
  replaced <- function(w) if (family == "krippendorff_alpha") 1 - 1 / sum(w * sizes) else 1
  of <- function(w) 1 - (1 - linearised(w)) * replaced(w)
  ones <- rep(1, n); estimate <- of(ones); D <- parts(ones)[2]
  environment()
}

# The variance if all ratings were independent, or NA where a t test stands in.
null_variance <- function(m) with(m, {
  p <- if (family == "brennan_prediger") rep(1 / q, q) else prevalence(ones); own <- lapply(chose, shares, ones)
  alone <- sum(p * (d %*% p - between(d, p))^2); a <- say / sum(say)
  b <- if (family == "brennan_prediger") 0 else whole / sum(whole)
  of_table <- function(t) interaction(d, rowSums(t) / sum(t), colSums(t) / sum(t)) / sum(t)
  if (by_ranks || family == "gwet_ac") NA
  else if (family %in% c("brennan_prediger", "fleiss_kappa", "krippendorff_alpha"))
    (2 * interaction(d, p) * sum(a^2 / pairs) + 4 * alone * sum((a - b)^2 / sizes)) / D^2
  else if (family == "light_kappa")
    sum(sapply(tables(ones), function(t) of_table(t) / by_chance(t)^2)) / length(raters)^2
  else if (any(sizes < ncol(x))) NA
  else if (unanimous) {
    explained <- sapply(seq_along(own), function(r) sum(own[[r]] * (Reduce("*", own[-r]) - (1 - D))^2))
    (D * (1 - D) - sum(explained)) / (n * D^2)
  } else sum(sapply(tables(ones), of_table)) / (length(raters) * D)^2
})

# The five steps of the smoothed interval. Clustered subjects count as so many independent ones.
smoothed <- function(m, variance, independent, df, n_units) with(c(as.list(m), as.list(environment())), {
  rho <- max(1 - estimate, 0); r <- mean(sizes[paired]); k <- sum(within > 0); n2 <- sum(paired)
  p <- colSums(counts) / sum(counts); seen <- p > 0
  graded <- tolerance == 0 && any(d != 1 - diag(q)) && sum(seen) %in% 3:20 || by_ranks && sum(seen) %in% 3:20
  if (by_ranks) d <- midranks(p)
  top <- 1 + max(min(1 / sum(p^2) - 1, 1) / (r - 1), -2 * estimate)
  if (family %in% c("percent_agreement", "brennan_prediger", "gwet_ac")) {
    e <- 1; top <- 1 / D; assumed <- if (unanimous || tolerance > 0) top else top * mean(d) / (1 - q^(1 - r))
  } else if (unanimous) {
    e <- (1 + r * (sum(p^r) - p^(r - 1)) / (1 - sum(p^r)))[seen]; assumed <- 1 / D
  } else {
    e <- (2 * d %*% p / between(d, p) - 1)[seen]
    assumed <- mean(d[seen, seen]) / between(d, p) / (1 - sum(seen)^(1 - r))
  }
  assumed <- assumed * n / n2
  worth <- if (variance > 0) min(max(independent / variance, n_units / n), 1) else n_units / n
  n <- n * worth; S <- variance * n * (n - 1)
  o <- (n * rho + 10 * assumed) / (k * worth + 10); gross <- if (graded) max(o, assumed) else o
  g <- function(o) 1 + (mean(e) - 1) * min(o / assumed, 1)
  share <- function(own) if (own == 0) 1 else S / (S + 2 * own)
  function(tail) {
    tail <- pnorm(qt(tail, max(df, 1))); if (tail < 1e-20) tail <- 0
    limit <- function(a, b, o, g, lower) {
      total <- n + a * mean(e) + b * g; centre <- (n * rho + b * o) / total
      v <- (S + a * centre^2 * mean(e^2) + b * (o - centre * g)^2) / total^2
      top <- max(top, centre + sqrt(v)); size <- centre * (top - centre) / v
      if (tail == 0) return(1 - top * !lower)
      if (v <= 1e-14 * centre^2) return(1 - centre)
      1 - top * qbeta(tail, size * centre / top, size * (1 - centre / top), lower.tail = lower)
    }
    low <- limit(share(rho^2 * mean(e^2)), 1, gross, min(g(gross), gross / rho), FALSE)
    if (family %in% c("brennan_prediger", "gwet_ac")) low <- max(low, 1 - top)
    c(min(low, estimate), max(limit(1, share((o - rho * g(o))^2), o, g(o), TRUE), estimate))
  }
})

measured <- function(ratings, categories = NULL, coefficient, ..., interval = "smoothed", n_resamples = 0,
                     clusters = NULL, layout = NULL, confidence_level = NULL) {
  m <- definition(ratings, coefficient, categories, ...); raw <- m$family == "percent_agreement"
  floor <- switch(m$family, percent_agreement = 0, brennan_prediger = , gwet_ac = 1 - 1 / mean(m$d), -1)
  found <- list(
    estimate = m$estimate, observed = 1 - m$parts(m$ones)[1] * m$replaced(m$ones), expected = if (!raw) 1 - m$D,
    n_subjects = m$n, n_ratings = sum(m$sizes), n_raters = if (!isTRUE(layout %in% c("counts", "anonymous"))) ncol(ratings),
    null_value = if (raw) NA else 0, range = c(if (isTRUE(m$estimate < floor - 1e-12)) -Inf else floor, 1), m = m)
  if (is.null(interval) || is.na(m$estimate)) return(found)
  unit <- units_of(m$used, clusters); slope <- slopes(m$linearised, seq_len(m$n))
  found$slope <- replace(numeric(nrow(ratings)), m$used, slope)
  variance <- variance_of(rowsum(slope, unit)); n_units <- max(unit); gwet <- list(variance, n_units)
  counts_singles <- !m$family %in% c("krippendorff_alpha", "hubert_kappa", "cohen_kappa", "light_kappa")
  if (is.null(clusters) && counts_singles) {
    rated <- m$given > 0; twice <- m$given[rated] > 1
    gwet <- list(variance_of(found$slope[rated] + m$estimate * (twice / sum(twice) - 1 / sum(rated))), sum(rated))
  }
  if (is.null(clusters) && m$family == "krippendorff_alpha")  # Gwet centres on the corrected agreement.
    gwet[[1]] <- variance_of(slope - (1 - m$estimate) / (sum(m$sizes) - 1) * (m$sizes / sum(m$sizes) - 1 / m$n))
  by_gwet <- wald(m$estimate, sqrt(gwet[[1]]), gwet[[2]] - 1)
  if (interval == "gwet") variance <- gwet[[1]]
  df <- (if (is.null(clusters)) sum(m$paired) else n_units) - 1
  found <- c(found, switch(interval,
    wald = list(se = sqrt(variance), limits = wald(m$estimate, sqrt(variance))),
    gwet = list(se = sqrt(variance), limits = by_gwet),
    smoothed = list(se = sqrt(variance), conventional = by_gwet,
      limits = smoothed(m, variance, variance_of(slope), df, n_units)),
    bootstrapped(m$of, unit, interval, n_resamples, m$linearised)))
  under_null <- if (is.null(clusters) && !raw) null_variance(m)
  found$classical <- if (raw) NULL else if (isTRUE(under_null > 1e-20)) 2 * pnorm(-abs(m$estimate) / sqrt(under_null))
    else if (variance > 0) 2 * pt(-abs(m$estimate) / sqrt(variance), n_units - 1)
  found
}
coefficient <- function(..., confidence_level = 0.95) concluded(measured(...), confidence_level)

# The method of variance estimates recovery (Zou 2007), or the bootstrap of both sets of ratings together.
contrasted <- function(one, two, paired, interval, clusters, n_resamples = 0) {
  used <- if (paired) one$m$used | two$m$used else c(one$m$used, two$m$used); n <- sum(used)
  joined <- function(x, y, r) sqrt(max((x - y)^2 + 2 * (1 - r) * x * y, 0))
  by_unit <- function(side) if (is.null(clusters)) side$slope else drop(rowsum(side$slope, clusters))
  r <- if (paired && one$se * two$se > 0) round(cor(by_unit(one), by_unit(two)), 14) else 0
  estimate <- one$estimate - two$estimate; se <- joined(one$se, two$se, r)
  found <- list(estimate = estimate, se = se, correlation = r, null_value = 0, range = one$range - rev(two$range),
    classical = 2 * pnorm(-abs(estimate) / se), n_subjects = n, n_ratings = one$n_ratings + two$n_ratings)
  found$limits <- function(tail) {
    a <- cut_to(one$limits, one$range)(tail); b <- cut_to(two$limits, two$range)(tail)
    if (interval == "smoothed")  # Only the part of each interval that the data explain is correlated.
      r <- r * prod(pmin(-2 * qt(tail, n - 1) * c(one$se / diff(a), two$se / diff(b)), 1)) * n / (n + 1)
    estimate + c(-joined(one$estimate - a[1], b[2] - two$estimate, r), joined(a[2] - one$estimate, two$estimate - b[1], r))
  }
  if (!is_bootstrap(interval)) return(found)
  gap <- function(name) function(w) one$m[[name]](w[one$m$used[used]]) - two$m[[name]](w[two$m$used[used]])
  modifyList(found, bootstrapped(gap("of"), units_of(used, clusters), interval, n_resamples, gap("linearised")))
}
difference <- function(first, second, paired, coefficient = "fleiss_kappa", interval = "smoothed",
                       confidence_level = 0.95, clusters = NULL, n_resamples = 0, layout = NULL, ...) {
  side <- function(ratings, name) measured(ratings, NULL, name, ..., interval = interval, clusters = clusters,
    n_resamples = n_resamples)
  one <- side(first, coefficient[1]); two <- side(second, rev(coefficient)[1])
  found <- contrasted(one, two, paired, interval, clusters, n_resamples)
  c(concluded(found, confidence_level), list(correlation = found$correlation, paired = paired,
    first = one$estimate, second = two$estimate))
}

by_category <- function(ratings, coefficient = "fleiss_kappa", ...) lapply(sort(unique(c(ratings))), function(code) {
  chosen <- rowSums(ratings == code, na.rm = TRUE); sizes <- rowSums(!is.na(ratings))
  c(coefficient(1 * (ratings == code), 0:1, coefficient, ...), list(share = sum(chosen) / sum(sizes),
    specific_agreement = sum(chosen * (chosen - 1)) / sum(chosen * (sizes - 1))))
})
by_rater_pair <- function(ratings, coefficient = "cohen_kappa", clusters = NULL, ...)
  combn(ncol(ratings), 2, simplify = FALSE, function(two) {
    both <- complete.cases(ratings[, two])
    found <- coefficient(ratings[both, two], sort(unique(c(ratings))), coefficient, clusters = clusters[both], ...)
    c(found, list(agreement = found$observed))
  })
leave_one_rater_out <- function(ratings, coefficient = "fleiss_kappa", interval = "smoothed", clusters = NULL,
                                confidence_level = 0.95, n_resamples = 0, ...) {
  side <- function(part) measured(part, sort(unique(c(ratings))), coefficient, ..., interval = interval,
    clusters = clusters, n_resamples = n_resamples)
  whole <- side(ratings)
  lapply(seq_len(ncol(ratings)), function(rater) {
    without <- side(ratings[, -rater]); found <- concluded(without, confidence_level)
    if (is.null(interval)) return(c(found, list(change = without$estimate - whole$estimate)))
    change <- concluded(contrasted(without, whole, TRUE, interval, clusters, n_resamples), confidence_level)
    c(found, list(change = change$estimate, change_low = change$ci[1], change_high = change$ci[2]))
  })
}
