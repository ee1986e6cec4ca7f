# Where the package meta looks its arguments up, for tracer.R.

# What `forest`, `funnel` and `metainf` see of an analysis: its components, and behind those and the caller's own
# variables, the rows of its data that are in use.
analysis_variables <- function(x, caller) {
  if (!inherits(x, "meta")) return(NULL)
  data <- if (is.null(x$subset)) x$data else x$data[x$data$.subset, , drop = FALSE]
  is_hidden <- vapply(names(data), function(name) name %in% names(x) || is_variable(name, caller), TRUE)
  c(unclass(x), as.list(data)[!is_hidden])
}

is_variable <- function(name, where) !is.null(found <- get0(name, where)) && !is.function(found)

# One of those variables, perhaps with a minus sign, is given to the twin as text.
describe_in_analysis <- function(value, expression, caller, variables) {
  name <- if (is.call(expression) && length(expression) == 2 && text(expression[[1]]) == "-") expression[[2]] else expression
  if (is.symbol(name) && text(name) %in% names(variables)) return(list(text = text(expression), code = text(expression)))
  c(describe(value, expression, caller, NULL), written = computed_as(expression))
}

# `metareg` takes a formula, its text, or its right-hand side unquoted.
regression_formula <- function(expression, promised) {
  value <- tryCatch(promised, error = function(e) NULL)
  is_text <- is.character(value) && length(value) == 1
  source <- if (is_text) value else text(if (inherits(value, "formula")) value else expression)
  stats::as.formula(paste("~", gsub("~", "", source, fixed = TRUE)), globalenv())
}

# As `with_formula_variables`, where the data are those of the analysis `x`, and a variable of the workspace comes before
# a column. The `data` that it returns are only what the analysis lacks.
with_workspace_variables <- function(given, x) {
  own <- x$data[!vapply(names(x$data), exists, TRUE, globalenv(), inherits = FALSE)]
  plain <- with_formula_variables(given, own)
  if (!is.null(plain)) plain["data"] <- list(if (ncol(plain$data) > ncol(own)) plain$data[-seq_along(own)])
  plain
}

# R names the subgroups after the source of its argument. A twin that gets their values is told that name.
implied_subgroup_name <- function(arguments, result) {
  labels <- vapply(arguments, `[[`, "", "label")
  has_values <- any(vapply(arguments[labels %in% c("subgroup", "byvar")], function(one) "value" %in% names(one), TRUE))
  if (!has_values || any(labels %in% c("subgroup.name", "bylab")) || !is.character(result$subgroup.name)) return(NULL)
  list(list(label = "subgroup.name", named = TRUE, implied = TRUE, value = store(result$subgroup.name)))
}

# An analysis hands the names of its input on to what it has for each study, and labels nothing by them.
without_study_names <- function(parts, labels) {
  of_studies <- paste0("^(TE|seTE|statistic|pval|df|lower|upper|studlab|subgroup|byvar|cluster|exclude|cor|w[.](common|random)|",
                       "(n|event|time|mean|sd|incr)([.][ec])?|incr[.]event)$")
  for (i in grep(of_studies, labels)) if (is.atomic(parts[[i]]) && !is.null(names(parts[[i]]))) names(parts[[i]]) <- NULL
  parts
}
