# Finds what a statement of the script prints or saves, and where those values come from. tracer.R calls it after each
# top-level statement. Nothing here runs the script's code again, but for the path that it gives to `source`.
#
# A value's origins are a list. Each is a path into the result of a captured call, such as list(3, "est"); or
# "computed", where R worked something out in any other way; or "figure"; or "session", for the time, versions and
# packages. Data as read or typed have none. A function
# that is not listed below counts as computing, so that an unknown one is reported, and never passed over.

words <- function(...) scan(text = paste(...), what = "", quiet = TRUE)

prints <- words("print cat message writeLines show print.data.frame pander")
saves <- "^(write|save|fwrite$|export$|dput$|dump$|capture\\.output$)"
reads <- "^(read|import$|load$|fread$|file|scan$|url$|here$)"
draws <- words("ggplot qplot xyplot plot hist barplot boxplot")
numbers_of_plots <- words("out stats counts mids breaks density") # What `boxplot` and `hist` return.
# These give no number of an analysis.
describes <- words(
  "str glimpse View names colnames rownames dimnames dim nrow ncol NROW NCOL length nlevels levels class typeof n",
  "seq seq_len seq_along : is.na is.null is.numeric is.factor inherits exists nchar ls getwd setwd dir list.files",
  "data search help options setmfopt par dev.off dev.cur set.seed gc sink commandArgs text legend axis stop stopifnot",
  "warning warnings embed_file spec problems find dir.create dir.exists file.exists excel_sheets getSheetNames object.size")
about_session <- words(
  "library require requireNamespace p_load install.packages installed.packages .libPaths .packages sessionInfo",
  "session_info packageVersion citation R.Version getRversion Sys.info Sys.getlocale Sys.setlocale Sys.setenv",
  "Sys.time Sys.Date date proc.time system.time")
# These pick from their first argument,
picks <- words("[ head tail subset filter select arrange rename slice pull distinct unique sort rev na.omit drop_na",
               "group_by ungroup split round signif format formatC format.pval prettyNum factor relevel droplevels",
               "setNames unname unlist unclass t rep try fmtx fmtp fmtt dfround kable kbl kable_styling")
# and these put their arguments together.
joins <- words("( c list cbind rbind bind_rows bind_cols data.frame tibble tribble matrix array vector numeric",
               "merge left_join inner_join full_join mutate transform append paste paste0 sprintf toString strrep gsub",
               "character sub toupper tolower trimws noquote ifelse switch invisible return identity I tryCatch with",
               "local suppressWarnings suppressMessages suppressPackageStartupMessages withCallingHandlers")
applies <- words("lapply sapply vapply mapply Map apply tapply by do.call Reduce map map_dbl map_df map_dfr walk")

variables <- new.env(parent = emptyenv())
functions <- new.env() # The script's own functions, as syntax.

# Whether a name is that of a function whose calls are captured.
is_traced <- function(name, node) {
  package <- if (is.call(node[[1]]) && text(node[[1]][[1]]) == "::") text(node[[1]][[2]]) # As in `DescTools::ICC`.
  home <- if (length(package) && isNamespaceLoaded(package)) asNamespace(package) else globalenv()
  nzchar(name) && !is.null(utils::gethash(traced_names, get0(name, home, mode = "function")))
}

head_of <- function(node) {
  if (is.call(node) && text(node[[1]]) %in% c("::", ":::")) node <- node[[3]]
  name <- if (is.symbol(node) || is.character(node)) as.character(node)[1] else ""
  switch(name, resid = "residuals", coefficients = "coef", fitted.values = "fitted", name)
}

# Whether an argument of a call has no origins and is no constant, given the origins of each.
uses_data <- function(call, origins) length(all.vars(call[c(TRUE, !lengths(origins))])) > 0

call_key <- function(call) paste(head_of(call[[1]]), text(as.list(call)[-1]))
combined <- function(origins) unique(unlist(origins, recursive = FALSE, use.names = FALSE))

# `made` are the numbers of the calls that the statement made, with their `call_key` as names. `is_model` says of an
# origin whether it is a fitted model. Returns, for each output, its line, source, origins, and if it `saves`.
outputs_of <- function(statement, line, visible, script, made, is_model) {
  found <- list()
  entered <- character() # The functions and files that are being read, so that recursion ends.
  made_by <- function(wanted) lapply(unname(made[wanted]), list)
  made_names <- sub(" .*", "", names(made))

  output <- function(node, origins, saves = FALSE) {
    origins <- Filter(function(origin) !identical(origin, "figure") && !identical(origin, "session"), origins)
    if (!length(origins)) return(NULL)
    source <- substr(deparse(node, 500L, nlines = 1), 1, 200)
    found[[length(found) + 1]] <<- list(line = line, source = source, origins = origins, saves = saves)
    NULL
  }

  block <- function(statements, places, scope) {
    outer <- line
    on.exit(line <<- outer)
    origins <- NULL
    for (i in seq_along(statements)) {
      if (identical(attr(places[[i]], "srcfile"), script)) line <<- places[[i]][1]
      origins <- follow(statements[[i]], scope)
    }
    origins
  }

  assigned <- function(target, value, scope) {
    is_whole <- !is.call(target)
    while (is.call(target)) target <- target[[2]]
    name <- as.character(target)
    if (is.call(value) && head_of(value[[1]]) == "function") functions[[name]] <- value
    origins <- follow(value, scope)
    # A branch or a loop may not have run, so only a top-level statement replaces what a variable held.
    replaces <- is_whole && identical(value, as.list(statement)[3][[1]])
    earlier <- if (!replaces) get0(name, scope, inherits = !is_whole)
    assign(name, combined(list(earlier, origins)), scope)
    origins
  }

  # The origins of what one of the script's own functions returns, given those of its arguments.
  entering <- function(definition, arguments, scope) {
    if ((key <- text(definition)) %in% entered) return(combined(arguments))
    entered <<- c(key, entered)
    on.exit(entered <<- entered[-1])
    inner <- new.env(parent = scope)
    named <- intersect(names(arguments), names(definition[[2]]))
    others <- if (length(named)) arguments[!names(arguments) %in% named] else arguments
    open <- setdiff(names(definition[[2]]), named)
    for (name in named) assign(name, arguments[[name]], inner)
    for (i in seq_along(open)) {
      assign(if (open[i] == "...") "(dots)" else open[i], combined(if (open[i] == "...") others else others[i]), inner)
    }
    combined(list(follow(definition[[3]], inner), inner[["(returned)"]]))
  }

  sourced <- function(node, scope) {
    path <- tryCatch(eval(match.call(base::source, node)$file, globalenv()), error = function(e) NULL)
    if (!is.character(path) || length(path) != 1 || !file.exists(path) || path %in% entered) return(NULL)
    entered <<- c(path, entered)
    on.exit(entered <<- entered[-1])
    for (inner in tryCatch(parse(path, keep.source = FALSE), error = function(e) NULL)) follow(inner, scope)
  }

  # What a function that is named, and not the script's own, makes of arguments with these origins.
  called <- function(head, arguments, node) {
    all <- combined(arguments)
    first <- combined(arguments[1])
    of_model <- length(first) && all(vapply(first, is_model, TRUE))
    to_file <- any(c("file", "con") %in% names(arguments)) || head == "writeLines" && length(arguments) > 1
    if (head %in% prints) output(node, if (head == "print") first else all, to_file)
    else if (grepl(saves, head)) output(node, all, saves = TRUE)
    else if (head %in% about_session) list("session")
    else if (head %in% describes || grepl(reads, head)) NULL
    else if (head %in% picks) first
    else if (head %in% joins || startsWith(head, "as.") || startsWith(head, "as_")) all
    else if (head %in% draws || "figure" %in% all) list("figure")
    else if (identical(all, list("session")) && !uses_data(node, arguments)) all
    else if (head == "-" && length(arguments) == 1 && is.numeric(node[[2]])) NULL
    else if (head == "update" && length(made)) made_by(TRUE)
    else if (is_traced(head, node) || of_model && head %in% c("summary", "coef", "confint", "predict")) NULL # It never ran.
    else list("computed")
  }

  # `lapply` and its like give what the function that they are handed gives.
  applied <- function(node, arguments, scope) {
    for (part in as.list(node)[-1]) {
      name <- head_of(part)
      if (is.call(part) && head_of(part[[1]]) == "function") return(entering(part, arguments[1], scope))
      if (!nzchar(name) || exists(name, scope) && is.null(functions[[name]])) next
      if (!is.null(functions[[name]])) return(entering(functions[[name]], list(combined(arguments)), scope))
      if (name %in% made_names) return(made_by(made_names == name))
      if (name %in% c("[[", "$")) return(combined(arguments))
      if (exists(name, globalenv(), mode = "function")) return(called(name, list(combined(arguments)), node))
    }
    list("computed")
  }

  # `x %>% f(y)` is `f(., y)`, where `.` is x.
  piped <- function(node, scope) {
    assign(".", follow(node[[2]], scope), scope)
    step <- if (nzchar(head_of(node[[3]]))) list(node[[3]]) else as.list(node[[3]])
    has_dot <- head_of(step[[1]]) == "{" || any(vapply(step[-1], identical, TRUE, quote(.)))
    follow(as.call(if (has_dot) step else append(step, quote(.), 1)), scope)
  }

  # What is printed inside `capture.output` is not shown: it becomes that call's value.
  captured <- function(parts, scope) {
    before <- found
    origins <- lapply(parts, follow, scope)
    inside <- found[seq_along(found) > length(before)]
    found <<- c(before, Filter(function(output) output$saves, inside))
    combined(c(origins, lapply(inside, `[[`, "origins")))
  }

  follow <- function(node, scope) {
    if (is.symbol(node)) return(if (nzchar(node)) get0(sub("^\\.\\.\\.$", "(dots)", node), scope))
    if (!is.call(node)) return(NULL)
    head <- head_of(node[[1]])
    parts <- as.list(node)[-1]
    if (head %in% c("function", "~", "quote", "::")) return(NULL)
    if (head == "{") return(block(parts, attr(node, "srcref")[-1], scope))
    if (head %in% c("<-", "=", "<<-")) return(assigned(parts[[1]], parts[[2]], if (head == "<<-") variables else scope))
    if (head == "%>%") return(piped(node, scope))
    if (head == "source") return(sourced(node, scope))
    if (head == "for") assign(as.character(parts[[1]]), follow(parts[[2]], scope), scope)
    if (head %in% c("$", "[[")) {
      name <- if (head == "$" || is.character(parts[[2]])) as.character(parts[[2]])
      part <- function(one) if (is.list(one)) c(one, name) else if (any(name %in% numbers_of_plots)) "computed" else one
      return(lapply(follow(parts[[1]], scope), part))
    }
    if (head == "capture.output" && !"file" %in% names(parts)) return(captured(parts, scope))
    arguments <- lapply(parts, follow, scope)
    if (head %in% c("for", "while", "repeat")) { # A second pass sees what the first one assigned.
      follow(parts[[length(parts)]], scope)
      return(NULL)
    }
    if (head == "assign") variables[["(by name)"]] <- combined(c(list(variables[["(by name)"]]), arguments[-1]))
    if (head == "return") assign("(returned)", combined(c(list(scope[["(returned)"]]), arguments)), scope)
    is_query <- head == "[" && inherits(get0(text(parts[[1]]), globalenv()), "data.table") # It computes in brackets.
    is_verdict <- head == "if" && identical(node, statement) && length(printed) && !length(made) # As "significant" is.
    if (is_verdict) output(node, lapply(arguments[[1]], function(one) if (is.list(one)) "computed" else one))
    if (head == "if") combined(arguments[-1])
    else if (is_query) combined(arguments[-2])
    else if (head %in% made_names && call_key(node) %in% names(made)) made_by(names(made) == call_key(node))
    else if (nzchar(head) && !is.null(functions[[head]])) entering(functions[[head]], arguments, scope)
    else if (head %in% applies) applied(node, arguments, scope)
    else called(head, arguments, node)
  }

  origins <- follow(statement, variables)
  if (visible) output(statement, origins)
  unique(found)
}
