# The tables of the agreement results, and the decimals and percentages that they print, in the order of reading.

with_limits <- function(found) c(found$estimate, found$ci)
rows_of <- function(parts, f = with_limits) unname(t(sapply(parts, f)))
to_three <- function(table) round(c(t(table)), 3)
shown <- function(table, ...) list(table = unname(table), printed = unname(c(...)))

shown_summarize <- function(...) {
  sections <- summarize(...)$sections; tables <- lapply(sections, function(each) rows_of(each$rows))
  shown(do.call(rbind, Map(cbind, seq_along(tables), tables)), unlist(Map(function(each, table)
    c(to_three(c(each$consensus, each$consistency)), 95, to_three(table)), sections, tables)))
}

# Only the first group has one category that holds most ratings.
shown_assess <- function(ratings, by) {
  found <- assess(ratings, by = by); gwet <- c(coefficient(ratings[by == 1, ], 1:3, "gwet_ac", weights = "linear")$estimate, NA)
  table <- cbind(1:2, rows_of(found, function(each) with(each, c(result, agreement[-2], if_nominal[1:2]))), gwet)
  shown(table, 95, na.omit(round(c(t(table[, c(2:5, 7, 9)]) * c(1, 1, 1, 100, 1, 1)), c(3, 3, 3, 1, 3, 3))))
}

shown_by_rater_pair <- function(...) {
  table <- rows_of(by_rater_pair(...), function(each) c(with_limits(each), each$agreement))
  shown(table, 95, to_three(table))
}
shown_by_category <- function(...) {
  table <- rows_of(by_category(...), function(each) c(with_limits(each), each$share, each$specific_agreement))
  shown(cbind(1:3, table[, 1:4]), 95, to_three(table))
}
shown_difference <- function(...) with(difference(...), shown(rbind(c(estimate, ci, first, second)),
  to_three(c(estimate, first, second, correlation, 95, ci, se)), signif(pvalue, 3)))
shown_icc <- function(...) with(icc(...), shown(cbind(estimate, classical_pvalue), to_three(estimate), signif(pvalue, 3), null_value))
shown_rater_bias <- function(...) with(rater_bias(...), shown(cbind(statistic, df, df_error, pvalue), to_three(statistic), signif(pvalue, 3)))

shown_limits_of_agreement <- function(...) {
  table <- rows_of(limits_of_agreement(...)[c("bias", "sd", "lower", "upper")])
  shown(table, 95, to_three(table[1:2, ]), 80, to_three(table[3, ]), 80, to_three(table[4, ]))
}
shown_measurement_error <- function(...) {
  table <- rows_of(measurement_error(...)[c("sem", "sdc")])
  shown(table, 95, signif(t(table), 3))
}

overall <- function(own) with(own, rbind(accuracy[1:3], c(kappa, kappa_limits)))
shown_against_reference <- function(...) {
  found <- against_reference(...)
  table <- lapply(found, function(own) with(own, rbind(overall(own), rbind(sensitivity, specificity, ppv, npv)[, 1:3])))
  shown(do.call(rbind, table), 95, sapply(found, function(own) to_three(overall(own))))
}
shown_raters <- function(ratings) {
  own <- against_reference(ratings, 0)[[1]]; votes <- majority(ratings)
  apart <- with(accuracy_difference(ratings), rbind(accuracy[1:4], unlist(kappa), sensitivity[, 1:4], specificity[, 1:4]))
  printed <- c(t(cbind(round(apart[, 1:3], 3), ifelse(apart[, 4] == 1, NA, signif(apart[, 4], 3)))))
  list(own = c(to_three(overall(own)), with(own, to_three(cbind(sensitivity[, 1:3], specificity[, 1:3], ppv[, 1:3], npv[, 1:3])))),
    difference = c(95, na.omit(printed)), majority = c(nrow(ratings), sum(votes$is_disputed), sum(votes$is_tied)))
}
shown_goals <- function(null_value = NULL, power = NULL, width = NULL)
  if (is.null(width)) c(100 * power, 0.65, null_value, 0.05) else c(95, width)
