# Takes a script apart into the statements that are migrated one by one, for tracer.R.
#
# A part has its `parsed` syntax, says if R `shows` its value, and has its source and comments in `about`.

# Each statement's source and place, with the comments above it and the one that ends its line.
sources_of <- function(places, lines, start = 0) {
  ends <- c(start, vapply(places, `[`, 0L, 3))
  lapply(seq_along(places), function(i) {
    above <- lines[seq_len(max(places[[i]][1] - ends[i] - 1, 0)) + ends[i]]
    own <- as.character(places[[i]])
    rest <- strsplit(lines[ends[i + 1]], own[length(own)], fixed = TRUE)[[1]][2]
    after <- if (isTRUE(grepl("^[ \t;]*#", rest))) sub("^[ \t;]*", " ", rest)
    list(source = paste(own, collapse = "\n"), above = as.list(above), after = after, place = places[[i]])
  })
}

part_from <- function(source, shows = FALSE) {
  parsed <- parse(text = source, keep.source = TRUE)
  list(parsed = parsed, about = list(source = source, above = list(), after = NULL), shows = shows)
}

is_call_to <- function(node, heads) is.call(node) && head_of(node[[1]]) %in% heads

# The statements of the file that a plain call to `source` runs.
sourced_parts <- function(statement, encoding) {
  call <- match.call(base::source, statement)
  if (!all(names(call)[-1] %in% c("file", "local", "echo", "encoding", "verbose", "keep.source"))) return(NULL)
  file <- try(eval(call$file, globalenv()), TRUE)
  if (!is.character(file) || !isTRUE(file.exists(file))) return(NULL)
  lines <- iconv(readLines(file, warn = FALSE), encoding, "UTF-8")
  if (!is.expression(inner <- try(parse(text = lines, keep.source = TRUE), TRUE))) return(NULL)
  sources <- sources_of(attr(inner, "srcref"), lines)
  if (length(inner)) sources[[1]]$above <- c(paste("# From", file), sources[[1]]$above)
  echoes <- isTRUE(eval(call$echo, globalenv()))
  lapply(seq_along(inner), function(i) list(parsed = inner[i], about = sources[[i]], shows = echoes))
}

# R shows the value of a block's last statement alone.
block_parts <- function(block, shows) {
  if (!is_call_to(block, "{")) return(list(part_from(deparse1(block, "\n", control = "digits17"), shows)))
  places <- attr(block, "srcref")
  sources <- sources_of(places[-1], attr(block, "srcfile")$lines, places[[1]][3])
  lapply(seq_along(sources), function(i) {
    list(parsed = as.expression(block[[i + 1]]), about = sources[[i]], shows = shows && i == length(sources))
  })
}

# The branch that R takes, after a check that stops the Python script where R would take the other.
branch_parts <- function(statement, shows) {
  holds <- try(if (eval(statement[[2]], globalenv())) TRUE else FALSE, TRUE)
  if (!is.logical(holds) || !holds && length(statement) < 4) return(NULL)
  test <- if (holds) statement[[2]] else call("!", call("(", statement[[2]]))
  check <- if (length(all.vars(test))) list(part_from(text(call("stopifnot", test))))
  c(check, block_parts(statement[[4 - holds]], shows))
}

# The statements that take the place of a `source`, of an `if` around one, or of a bare block. Any other has none.
parts_of <- function(statement, about, shows, encoding) {
  parts <- if (is_call_to(statement, "source")) sourced_parts(statement, encoding)
  else if (is_call_to(statement, "{")) block_parts(statement, shows)
  else if (is_call_to(statement, "if") && length(calls_to("source", statement))) branch_parts(statement, shows)
  if (length(parts)) parts[[1]]$about$above <- c(about$above, parts[[1]]$about$above)
  parts
}

# The functions that a statement such as `lapply(files, source)` defines, each as a statement of its own.
definitions_by <- function(statement, changes) {
  if (is_call_to(statement, c("<-", "=")) && is_call_to(statement[[3]], "function")) return(NULL)
  found <- mget(vapply(changes, `[[`, "", "name"), globalenv())
  own <- Filter(function(x) typeof(x) == "closure" && identical(environment(x), globalenv()), found)
  lapply(names(own), function(name) {
    code <- deparse1(own[[name]], "\n", control = c("useSource", "digits17", "keepNA", "niceNames"))
    part_from(paste(deparse(as.name(name), backtick = TRUE), "<-", code))
  })
}
