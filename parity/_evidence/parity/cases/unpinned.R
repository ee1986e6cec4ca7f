# caret's confusion matrix and DescTools' concordance, from their definitions.

confusion_matrix <- function(predicted, actual, positive = NULL) {
  classes <- sort(unique(actual))
  counts <- table(factor(predicted, classes), factor(actual, classes))
  agreed <- sum(diag(counts))
  commonest <- max(colSums(counts)) / sum(counts)
  overall <- c(agreed / sum(counts), psych::cohen.kappa(counts)$kappa, binom.test(agreed, sum(counts))$conf.int, commonest,
               binom.test(agreed, sum(counts), commonest, "greater")$p.value, mcnemar.test(counts)$p.value)
  of_class <- function(class) {
    called <- predicted == class
    is <- actual == class
    recall <- mean(called[is])
    precision <- mean(is[called])
    specificity <- mean(!called[!is])
    c(recall, specificity, precision, mean(!is[!called]), precision, recall, 2 * precision * recall / (precision + recall),
      mean(is), mean(is & called), mean(called), (recall + specificity) / 2)
  }
  shown <- if (length(classes) > 2) classes else c(positive, classes)[1]
  list(overall = overall, by_class = as.vector(sapply(shown, of_class)))
}

lins_concordance <- function(x, y, level) {
  n <- length(x)
  spread <- function(v) sqrt(mean((v - mean(v))^2))
  rho <- 1 - mean((x - y)^2) / mean(outer(x, y, "-")^2)
  r <- cor(x, y)
  u <- (mean(y) - mean(x)) / sqrt(spread(x) * spread(y))
  variance <- ((1 - r^2) * rho^2 / ((1 - rho^2) * r^2) + 2 * rho^3 * (1 - rho) * u^2 / (r * (1 - rho^2)^2) -
                 rho^4 * u^4 / (2 * r^2 * (1 - rho^2)^2)) / (n - 2)
  c(tanh(atanh(rho) + c(0, -1, 1) * qnorm((1 + level) / 2) * sqrt(variance)), spread(y) / spread(x), u, rho / r)
}
