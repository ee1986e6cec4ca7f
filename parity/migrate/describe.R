# Describes the arguments of a captured call, for tracer.R: as data, an earlier result, a formula or a function.

values <- list()
notes <- list()
value_ids <- utils::hashtab()
result_ids <- utils::hashtab() # For each result, the latest call that gave it,
equal_results <- utils::hashtab() # and every call that did.
traced_names <- utils::hashtab("address")

halt <- function(class, ...) stop(structure(class = c(class, "condition"), list(message = paste0(...))))
text <- function(expression) deparse1(expression, width.cutoff = 500L)

# A captured call has the function in place of its name, which some messages start with.
message_of <- function(error) sub("^\\(function \\([^:]*:\\s*", "", conditionMessage(error))

is_data <- function(x) {
  is.null(x) || is.atomic(x) && !is.complex(x) && !is.raw(x) ||
    is.data.frame(x) || is.list(x) && !is.object(x) && all(vapply(x, is_data, TRUE))
}

# `scale()` leaves a matrix of one column in a data frame, which models treat as a vector.
is_one_column <- function(x) is.matrix(x) && ncol(x) == 1

# Dates, and the row numbers that sorting or filtering leaves behind, serve as labels.
with_text_labels <- function(x) {
  if (inherits(x, c("Date", "POSIXt"))) return(as.character(x))
  if (!is.data.frame(x)) return(x)
  rows <- attr(x, "row.names")
  if (!identical(rows, seq_along(rows))) rows <- as.character(rows)
  names(x)[is.na(names(x))] <- "NA"
  structure(lapply(x, with_text_labels), class = "data.frame", row.names = rows)
}

# A model keeps the names of its estimates and uses them nowhere, but a twin cannot tell them from a frame's rows.
without_names <- function(parts, labels) {
  for (i in which(labels %in% c("yi", "vi", "sei"))) if (is.numeric(parts[[i]])) names(parts[[i]]) <- NULL
  parts
}

# A frame that kept such dates or row numbers from its input is compared under the same labels.
with_labels_as_in <- function(x, frames) {
  if (inherits(x, "rma")) return(without_names(x, names(x)))
  if (inherits(x, "meta")) return(without_study_names(x, names(x)))
  if (!is.data.frame(x)) return(x)
  for (column in which(vapply(x, inherits, TRUE, c("Date", "POSIXt")))) x[[column]] <- as.character(x[[column]])
  for (column in which(vapply(x, is_one_column, TRUE))) x[[column]] <- as.vector(x[[column]])
  labels <- unlist(Filter(is.character, lapply(frames, function(one) attr(with_text_labels(one), "row.names"))))
  if (all(rownames(x) %in% labels)) attr(x, "row.names") <- rownames(x)
  x
}

# escalc hangs the measure, sample sizes and labels on its column of effects, and later calls read them there.
notes_on <- function(x) {
  if (is.data.frame(x)) {
    column <- Position(function(values) !is.null(attr(values, "measure")), x)
    return(if (!is.na(column)) c(notes_on(x[[column]]), column = names(x)[column], variance = attr(x, "vi.names")[1]))
  }
  if (!is.numeric(x) || is.null(attr(x, "measure"))) return(NULL)
  by_row <- Filter(function(noted) length(noted) == length(x), list(ni = attr(x, "ni"), slab = attr(x, "slab")))
  c(measure = attr(x, "measure"), lapply(by_row, function(noted) lapply(as.vector(noted), function(one) if (!is.na(one)) one)))
}

store <- function(x) {
  if (is.null(id <- utils::gethash(value_ids, x))) {
    size <- sum(rapply(list(unclass(x)), length))
    if (size > most_values) halt("limit", "An argument holds ", size, " values; the limit is ", most_values, ".")
    values[id <- length(values) + 1] <<- list(with_text_labels(x))
    notes[id] <<- list(as.list(notes_on(x)))
    utils::sethash(value_ids, x, id)
  }
  id
}

function_name <- function(f) {
  if (!is.null(name <- utils::gethash(traced_names, f))) return(name)
  for (name in passable_functions) {
    if (identical(f, get(name, asNamespace("stats")))) return(name)
  }
}

# Whether a function is R's own of that name, or the generic that Matrix, which metafor attaches, makes of it.
is_standard <- function(f, name) {
  isS4(f) && isTRUE(attr(f, "package") %in% c("base", "stats")) ||
    identical(f, get0(name, baseenv())) || identical(f, asNamespace("stats")[[name]])
}

# A statement of a function, made to stand alone. Names from outside the function become their values, where those
# are short, and a twin gets its package and the names of its arguments. Halts at a name that cannot be translated.
resolved <- function(node, outside, locals, columns) {
  if (is.symbol(node)) {
    name <- as.character(node)
    if (name %in% locals) return(node)
    if (name %in% columns) return(name)
    found <- get0(name, outside)
    if (!is.vector(found) || !is.atomic(found) || length(found) > 50) halt("unknown", name)
    value <- str2lang(exact_text(unname(found)))
    return(if (is.call(value) && text(value[[1]]) != "c") call("(", value) else value)
  }
  if (!is.call(node)) return(node)
  head <- text(node[[1]])
  if (head == "~") return(text(node))
  named <- is.symbol(node[[1]]) || text(node[[1]][[1]]) == "::"
  f <- if (is.symbol(node[[1]])) get0(head, outside, mode = "function") else if (named) eval(node[[1]])
  if (is.null(f)) halt("unknown", head)
  head <- sub("^(base|stats)::", "", head)
  if (!is.null(name <- function_name(f))) head <- name
  else if (!is_standard(f, head)) halt("unknown", head)
  if (grepl("::", head)) node <- match.call(f, node)
  node[[1]] <- if (grepl("::", head)) str2lang(head) else as.name(if (head == "=") "<-" else head)
  for (i in if (head == "$") 2 else seq_along(node)[-1]) {
    if (!identical(node[[i]], quote(expr = ))) node[i] <- list(resolved(node[[i]], outside, locals, columns))
  }
  node
}

exact_text <- function(expression) deparse1(expression, width.cutoff = 500L, backtick = TRUE, control = "digits17")

assigned_in <- function(node) {
  if (!is.call(node)) return(NULL)
  own <- if (text(node[[1]]) %in% c("<-", "=") && is.symbol(node[[2]])) as.character(node[[2]])
  c(own, unlist(lapply(as.list(node)[-1], assigned_in)))
}

describe_function <- function(f, columns) {
  if (!is.null(name <- function_name(f))) return(list(known = name))
  if (is.primitive(f)) return(list(class = "function"))
  parameters <- names(formals(f))
  is_block <- is.call(body(f)) && text(body(f)[[1]]) == "{" && length(body(f)) > 1
  statements <- if (is_block) as.list(body(f))[-1] else list(body(f))
  locals <- c(parameters, assigned_in(body(f)))
  tryCatch(
    list(parameters = as.list(parameters), code = paste(deparse(f), collapse = "\n"),
         body = lapply(statements, function(one) exact_text(resolved(one, environment(f), locals, columns)))),
    unknown = function(condition) list(unknown = conditionMessage(condition)))
}

# `fit$pred` and `fit[["pred"]]`, where `fit` is an earlier result.
component_of <- function(expression, value, caller) {
  picks <- is.call(expression) && text(expression[[1]]) %in% c("$", "[[") && length(expression) == 3
  if (!picks || !is.symbol(expression[[2]])) return(NULL)
  whole <- get0(as.character(expression[[2]]), caller)
  name <- as.character(expression[[3]])[1]
  id <- utils::gethash(result_ids, whole)
  if (!is.list(whole) || is.null(id) || !identical(unclass(whole)[[name]], value)) return(NULL)
  has_labels <- is.data.frame(whole) && !identical(rownames(whole), as.character(seq_len(nrow(whole))))
  list(result = id, component = name, loses_labels = has_labels)
}

# A result of metafor or meta to whose components the script has assigned, as that `result` and the `changes`.
edits_of <- function(x) {
  if (!is.list(x) || !inherits(x, c("rma", "list.rma", "meta", "metainf", "metacum"))) return(NULL)
  if (!is.null(utils::gethash(result_ids, x))) return(NULL)
  found <- NULL
  parts <- unclass(x)
  utils::maphash(result_ids, function(result, id) {
    if (!identical(class(result), class(x)) || !all(names(result) %in% names(x))) return()
    changes <- parts[!vapply(names(parts), function(name) identical(parts[[name]], unclass(result)[[name]]), TRUE)]
    if (is.data.frame(changes[["data"]])) changes$data <- changes$data[!startsWith(names(changes$data), ".")] # meta's own.
    is_nearest <- is.null(found) || length(changes) < length(found$changes)
    is_edit <- length(changes) > 0 && sum(names(changes) %in% names(result)) <= length(result) / 2
    if (is_nearest && is_edit && is_data(changes)) found <<- list(result = id, changes = changes)
  })
  found
}

# A label in R's notation for mathematics, such as `I^2 == 71`, as plain text.
plain_label <- function(x) {
  if (is.list(x) || is.expression(x)) return(vapply(x, plain_label, "", USE.NAMES = FALSE))
  if (is.symbol(x) && text(x) %in% names(symbols)) return(symbols[[text(x)]])
  if (!is.call(x)) return(paste(as.character(x), collapse = ""))
  head <- text(x[[1]])
  parts <- plain_label(as.list(x)[-1])
  if (head %in% c("paste", "*", "{", "italic", "bold", "plain", "bolditalic")) paste(parts, collapse = "")
  else if (head %in% c("~", "atop")) paste(parts, collapse = " ")
  else if (head == "^") paste0(parts[1], if (parts[2] == "2") "\u00b2" else paste0("^", parts[2]))
  else if (head == "[") paste(parts, collapse = "_")
  else if (head %in% c("==", "<", ">", "<=", ">=", "+", "-", "/") && length(parts) == 2) {
    paste(parts[1], sub("==", "=", head), parts[2])
  }
  else if (head %in% c("-", "+")) paste0(head, parts)
  else paste0(if (head != "(") head, "(", paste(parts, collapse = ", "), ")")
}
symbols <- c(alpha = "\u03b1", beta = "\u03b2", chi = "\u03c7", delta = "\u03b4", kappa = "\u03ba", mu = "\u03bc",
             rho = "\u03c1", sigma = "\u03c3", tau = "\u03c4", theta = "\u03b8")

is_label <- function(x) {
  is.language(x) && !inherits(x, "formula") || is.list(x) && !is.object(x) && any(vapply(x, is_label, TRUE))
}

# An argument in terms of the columns of `data`: `d$age > cutoff` is `age > 35`. The twin may be able to evaluate that.
in_columns <- function(node, data, caller) {
  if (is.symbol(node)) {
    name <- as.character(node)
    found <- if (nzchar(name) && !name %in% names(data) && !startsWith(name, "..")) get0(name, caller)
    is_constant <- is.atomic(found) && length(found) > 0 && length(found) < nrow(data)
    return(if (is_constant && !is.null(constant <- written_out(found))) constant else node)
  }
  if (!is.call(node) || text(node[[1]]) %in% c("~", "function", "::")) return(node)
  if (length(chain <- chain_of(node)) == 2) {
    whole <- get0(chain[1], caller)
    is_column <- is.data.frame(whole) && chain[2] %in% names(data) && identical(whole, data)
    return(if (is_column) as.name(chain[2]) else node)
  }
  for (i in seq_along(node)[-1]) node[i] <- list(in_columns(node[[i]], data, caller))
  node
}

# A function that a captured call returned, as clubSandwich's constraints are.
is_made_function <- function(x) is.function(x) && !is.null(utils::gethash(result_ids, x))

# A formula as a clean R can evaluate it.
formula_code <- function(x) if (any(c("ns", "bs") %in% all.names(x))) paste0("{library(splines); ", text(x), "}") else text(x)

describe <- function(value, expression, caller, columns) {
  if (is_label(value)) value <- plain_label(value)
  name <- if (is.call(expression) && text(expression[[1]]) == "$") expression[[3]] else expression
  symbol <- if (is.symbol(name) && !startsWith(text(name), "..")) as.character(name)
  about <- if (inherits(value, "formula")) list(text = text(value), code = formula_code(value))
  else if (is.list(value) && length(value) && all(vapply(value, inherits, TRUE, "formula"))) {
    list(text = lapply(unname(value), text), code = text(value))
  }
  else if (is_made_function(value)) list(result = utils::gethash(result_ids, value))
  else if (is.list(value) && length(value) && all(vapply(value, is_made_function, TRUE))) {
    list(results = lapply(value, utils::gethash, h = result_ids))
  }
  else if (is.function(value)) describe_function(value, columns)
  else if (!is.null(edits <- edits_of(value))) list(result = edits$result, value = store(edits$changes), is_edited = TRUE)
  else c(if (is_data(value) && !inherits(value, "vcovCR")) list(value = store(value)) else list(class = class(value)[1]),
         if (!is.null(id <- utils::gethash(result_ids, value))) list(result = id)
         else component_of(expression, value, caller))
  c(about, symbol = symbol)
}

# The source of an argument that depends on a variable.
computed_as <- function(expression) if (length(all.vars(expression))) substr(text(expression), 1, 200)

# An argument that R evaluates in `data`: a column, or else a value that the twin may be able to compute `in_data`.
describe_in_data <- function(value, expression, caller, data, label) {
  columns <- if (is.data.frame(data)) names(data) else colnames(data)
  in_data <- if (is.data.frame(data)) in_columns(expression, data, caller) else expression
  is_column <- is.symbol(in_data) && as.character(in_data) %in% columns
  # A twin's frame has escalc's notes on one column, so a second column of effects must bring its own.
  has_own_notes <- is_column && label == "yi" && is.data.frame(data) && !is.null(attr(value, "measure")) &&
    as.character(in_data) != notes_on(data)[["column"]]
  if (is_column && !has_own_notes) return(list(text = as.character(in_data), code = deparse(in_data, backtick = TRUE)))
  c(describe(value, expression, caller, columns), written = computed_as(expression),
    in_data = if (!is_column && any(all.vars(in_data) %in% columns)) text(in_data))
}

## Formulas

between_terms <- c("~", "+", "-", "*", "/", ":", "^", "|", "||", "(")
is_evaluated_by_twins <- function(call) sub("^(base|stats|splines)::", "", text(call[[1]])) %in% c(between_terms, evaluated_by_twins)

# `dat$age`, `dat[, "age"]` and `get("age")` are all called age, and `cut(age, 3)` is age_cut.
column_name <- function(node, data, home) {
  if (is.symbol(node)) return(as.character(node))
  head <- text(node[[1]])
  last <- as.list(node)[length(node)]
  picks <- head %in% c("[[", "[", "get") && nzchar(as.character(last))
  picked <- if (head == "$") as.character(last) else if (picks) eval(last[[1]], data, home)
  if (!is.character(picked) || length(picked) != 1) picked <- paste(c(all.vars(node), if (!picks) sub("^\\W+$", "term", head)), collapse = "_")
  make.names(picked)
}

# The source of a short vector, if that loses no digit. Several numbers, such as knots, may lose their last.
written_out <- function(x) {
  if (is.object(x) || length(x) > 50) return(NULL)
  x <- if (is.numeric(x)) as.numeric(x) else unname(x)
  source <- str2lang(deparse1(x, control = NULL))
  if (isTRUE(all(eval(source) == x)) || is.numeric(x) && length(x) > 1 && !anyNA(x)) source
}

# Twins look a formula's variables up in `data` alone, so those that R finds elsewhere join it as columns, or are
# written out if they are short constants. So do the terms that twins cannot compute, and each column of a matrix
# or of a factor's own contrasts.
# Returns the arguments and the data after that, with the new text of each term that changed; or NULL if a term is no column.
with_formula_variables <- function(given, data) {
  added <- list()
  renamed <- list()
  spread <- list()
  has_intercept <- TRUE # Without one, a factor gets a column for each level.
  add_column <- function(name, found) {
    taken <- c(as.list(data), added)
    while (name %in% names(taken) && !identical(taken[[name]], found)) name <- paste0(name, "_")
    if (!name %in% names(taken)) added[[name]] <<- found
    name
  }
  sum_of_columns <- function(node, found, home) {
    suffixes <- if (is.null(colnames(found))) seq_len(ncol(found)) else colnames(found)
    names <- make.names(paste0(column_name(node, data, home), suffixes))
    names <- vapply(seq_along(names), function(j) add_column(names[j], as.vector(found[, j])), "")
    renamed[paste0(text(node), suffixes)] <<- names
    spread[[text(node)]] <<- as.list(names)
    str2lang(paste0("(", paste(names, collapse = " + "), ")"))
  }
  # In an interaction, the columns of a matrix come in another order than those of a sum.
  plain <- function(node, home, is_term = TRUE, is_summand = TRUE) {
    is_grouping <- is.call(node) && !is_summand && text(node[[1]]) == "interaction" && is.null(names(node))
    if (is.call(node) && is_evaluated_by_twins(node) || is_grouping) {
      written <- node
      is_term <- is_term && text(node[[1]]) %in% between_terms
      is_summand <- is_summand && text(node[[1]]) %in% c("~", "+", "-", "(")
      for (i in seq_along(node)[-1]) node[i] <- list(plain(node[[i]], home, is_term && (i < 3 || text(node[[1]]) != "^"), is_summand))
      if (!is_term && !identical(node, written)) renamed[[text(written)]] <<- text(node)
      return(node)
    }
    if (!is.language(node) || identical(node, quote(.))) return(node)
    found <- eval(node, data, home)
    if (is.factor(found) && !is.null(attr(found, "contrasts")) && is_summand && has_intercept) {
      return(sum_of_columns(node, stats::contrasts(found)[found, , drop = FALSE], home))
    }
    if (is.symbol(node) && as.character(node) %in% names(data)) return(node)
    if (is_one_column(found)) found <- as.vector(found)
    if (is.matrix(found) && is.numeric(found) && is_summand) return(sum_of_columns(node, found, home))
    stopifnot(is.atomic(found), length(found) > 0, is.null(dim(found)))
    is_column <- is_term || length(found) > 1 && (is.null(data) || length(found) == NROW(data))
    if (!is_column && !is.null(constant <- written_out(found))) return(constant)
    name <- add_column(column_name(node, data, home), found)
    if (!identical(node, as.name(name))) renamed[[text(node)]] <<- name
    as.name(name)
  }
  rewritten <- function(x) {
    if (inherits(x, "formula")) {
      has_intercept <<- isTRUE(try(attr(stats::terms(x, allowDotAsName = TRUE), "intercept") == 1, TRUE))
      plain(x, environment(x))
    }
    else if (is.list(x) && !is.object(x) && any(vapply(x, inherits, TRUE, "formula"))) lapply(x, rewritten)
    else x
  }
  tryCatch({
    given <- lapply(given, rewritten)
    if (length(added)) data <- do.call(data.frame, c(if (!is.null(data)) list(data), added, check.names = FALSE))
    list(given = given, data = data, renamed = renamed, spread = spread)
  }, error = function(e) NULL)
}
