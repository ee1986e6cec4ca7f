# readxl's rules: the least rectangle that holds every cell, and for each column the most general type of any cell.

read_sheet <- function(cells, sheet = 1, range = NULL, col_names = TRUE, col_types = "guess", na = "", trim_ws = TRUE,
                       skip = 0, n_max = Inf) {
  used <- which(cells != "" & row(cells) > skip, arr.ind = TRUE)
  if (!is.null(range)) used <- sapply(strsplit(range, "")[[1]][-3], function(x) max(match(x, 1:9, 0), match(x, LETTERS, 0)))
  if (!is.null(range)) used <- cbind(used[c(2, 4)], used[c(1, 3)])
  cells <- cells[min(used[, 1]):max(used[, 1]), min(used[, 2]):max(used[, 2])]
  text <- sub("^'", "", cells); if (trim_ws) text <- trimws(text)
  text[text %in% c("", na)] <- NA; rows <- head(seq(1 + col_names, nrow(cells)), min(n_max, nrow(cells)))
  col_types <- rep_len(col_types, ncol(cells)); kept <- which(col_types != "skip")
  columns <- lapply(kept, function(j) {
    x <- text[rows, j]; is_logical <- x %in% c("TRUE", "FALSE"); type <- col_types[j]
    if (type == "guess") type <- if (any(startsWith(cells[rows, j], "'") & !is.na(x))) "text"
      else if (all(is_logical | is.na(x))) "logical" else "numeric"
    if (type == "text") x else as.vector(as.numeric(ifelse(is_logical, 1 * (x == "TRUE"), x)), type)
  })
  names <- if (col_names) text[1, kept] else rep(NA, length(kept))
  is_numbered <- is.na(names) | names %in% names[duplicated(names)]
  names[is_numbered] <- paste0(ifelse(is.na(names), "", names), "...", seq_along(names))[is_numbered]
  data.frame(setNames(columns, names), check.names = FALSE)
}
