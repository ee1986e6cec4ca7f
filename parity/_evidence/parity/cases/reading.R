# What `Ratings` holds, worked out from the wide table. Only the scale and the raters depend on the form.

digest <- function(x) { x <- as.numeric(t(x)); x[is.na(x)] <- -0.5; sum(x * sqrt(seq_along(x))) }
as_number <- function(x) suppressWarnings(as.numeric(x))

scale_of <- function(x, categories, levels) {
  if (is.list(categories)) return(list(labels = names(categories), scores = unlist(categories), numeric = TRUE))
  found <- unique(x[!is.na(x)])
  labels <- c(categories, levels, if (is.null(c(categories, levels))) found[order(as_number(found), found)])
  scores <- as_number(labels); numeric <- !anyNA(scores)
  if (numeric && !is.null(levels)) numeric <- abs(sum(sign(diff(scores)))) == length(scores) - 1
  list(labels = labels, numeric = numeric,
    scores = if (numeric) scores else if (!is.null(c(categories, levels))) seq_along(labels))
}

# The number of distinct rows, and a digest of how often each subject's row occurs.
alike <- function(x) { key <- apply(x, 1, paste, collapse = " "); c(length(unique(key)), digest(table(key)[key])) }

read_ratings <- function(ratings, form = "wide", categories = NULL, missing = NULL) {
  frame <- as.data.frame(ratings); x <- unname(sapply(frame, as.vector))
  x[x %in% c(missing, if (is.character(x)) c(" ", "none"))] <- NA
  orders <- lapply(Filter(is.ordered, frame), levels); levels <- unlist(orders[which.max(lengths(orders))], use.names = FALSE)
  scale <- scale_of(x, categories, levels); q <- length(scale$labels)
  codes <- matrix(match(x, scale$labels), nrow(x)); named <- !form %in% c("anonymous", "counts", "numbered-counts")
  counts <- matrix(apply(codes, 1, function(row) as.numeric(table(factor(row, seq_len(q))))), nrow(x), q, byrow = TRUE)
  list(
    is_ordered = !is.null(scale$scores), is_numeric = scale$numeric,
    is_declared = !is.null(c(categories, levels)) || form %in% c("counts", "table"),
    n_subjects = nrow(x), n_raters = if (named) ncol(x), n_ratings = sum(counts), n_categories = q,
    is_complete = named && !anyNA(x),
    digests = c(digest(rowSums(counts)), digest(counts), if (named) digest(na.omit(c(t(codes))) - 1),
      alike(cbind(0, counts)), if (named) alike(codes),
      if (!is.null(scale$scores)) c(digest(scale$scores), digest(scale$scores[colSums(counts) > 0]),
        if (named) digest(matrix(scale$scores[codes], nrow(x))))),
    part = if (named) digest(replace(codes, is.na(codes), 0)[-c(1, 3), -1] - 1))
}
