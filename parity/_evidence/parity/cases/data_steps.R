# Runs a step of data_steps.py among the columns of `d`. Pivots and joins are stated in base R, in tidyr's order.

plain <- function(x) {
  if (is.data.frame(x)) list(names = paste(names(x), collapse = " "), columns = unname(lapply(x, plain)))
  else if (is.factor(x)) list(levels = paste(na.omit(levels(x)), collapse = "|"),
    codes = paste(match(as.character(x), na.omit(levels(x)), 0), collapse = " "))
  else as.vector(x)
}

data_step <- function(source, d, ...) {
  joined <- function(x, y, ...) {
    both <- merge(cbind(x, first = seq_len(nrow(x))), cbind(y, second = seq_len(nrow(y))), "item", ...)
    both[order(both$first, both$second), setdiff(names(both), c("first", "second"))]
  }
  wider <- function(x, values, raters = unique(x$rater), prefix = "", fill = NA) do.call(cbind, c(
    list(data.frame(item = unique(x$item))), lapply(values, function(value) setNames(
      data.frame(tapply(x[[value]], list(factor(x$item, unique(x$item)), factor(x$rater, raters)), sum, default = fill)),
      paste0(if (length(values) > 1) paste0(value, "_") else prefix, raters)))))
  longer <- function(x, columns) {
    parts <- if (length(columns) > 2) do.call(rbind, strsplit(names(x)[-1], "_")) else cbind(names(x)[-1])
    setNames(data.frame(rep(x$id, each = ncol(x) - 1), parts[rep(seq_len(nrow(parts)), nrow(x)), ], c(t(x[-1]))), c("id", columns))
  }
  by_time <- function(x) {
    long <- reshape(x, direction = "long", varying = names(x)[-1], sep = "_")
    long[order(match(long$id, x$id)), ]
  }
  completed <- function(x) {
    grid <- expand.grid(rater = sort(unique(x$rater)), item = sort(unique(x$item)), stringsAsFactors = FALSE)[2:1]
    cbind(grid, n = c(x$n, 0)[match(do.call(paste, grid), paste(x$item, x$rater), nrow(x) + 1)])
  }
  plain(eval(str2lang(source), c(d, list(...))))
}
