# Keeps what each statement of the script changed and printed, for tracer.R. Translations are proved against this.

kept <- list()
printed <- list()

figures <- c("gg", "trellis", "grob", "recordedplot", "plotly", "pheatmap", "ggExtraPlot") # Their classes.
annotations <- list()
skipped <- list()
is_twins_plot <- FALSE
last_tabled <- NULL
tabled <- utils::hashtab() # The data of each table that a variable has held.
tightened <- utils::hashtab() # For a test whose solver stops early, its result in full precision.

# A table for display stands for the data that it shows.
keep <- function(x) {
  if (inherits(x, c("knitr_kable", "kableExtra"))) x <- utils::sethash(tabled, x, utils::gethash(tabled, x, last_tabled))
  else if (is.table(x) && !is.null(numbers <- utils::gethash(tabled, x))) x <- numbers
  else if (inherits(x, "flextable")) x <- x$body$dataset
  else if (inherits(x, "gt_tbl")) x <- x[["_data"]]
  kept[length(kept) + 1] <<- list(x)
  length(kept)
}

# A value as the worker can send it. A twin's result becomes the numbers of the calls that gave it, and what is no data its class.
portable <- function(x) {
  ids <- if (inherits(x, "blup.meta") || !is.data.frame(x) && !is.atomic(x)) utils::gethash(equal_results, x)
  if (!is.null(ids)) return(list(`(result)` = as.list(ids)))
  if (!is.null(edits <- edits_of(x))) return(list(`(edited)` = list(list(`(result)` = list(edits$result)), portable(edits$changes))))
  if (inherits(x, c("try-error", "error"))) return(list(`(other)` = "error"))
  if (inherits(x, figures)) return(list(`(other)` = "figure"))
  if (inherits(x, "formula")) return(text(x))
  if (class(x)[1] == "summary.aov") x <- x[[1]]
  if (inherits(x, "list.rma")) x <- as.data.frame(x) # Some rows of a twin's table.
  if (inherits(x, "vctrs_list_of")) x <- lapply(x, identity)
  if (inherits(x, "htest")) x <- utils::gethash(tightened, x, x)
  if (inherits(x, "TukeyHSD")) { # R's studentized range has about six digits, so four are proved.
    x <- lapply(x, function(table) ifelse(abs(table) < 1, round(table, 4), signif(table, 4)))
  }
  if (class(x)[1] %in% c("htest", "ks.test", "pairwise.htest", "lm", "aov", "glm", "summary.lm", "summary.glm", "confusionMatrix")) {
    x <- Filter(Negate(is.null), unclass(x)[intersect(proved_parts, names(x))])
  }
  if (is_label(x)) return(plain_label(x))
  if (is.data.frame(x) || is.list(x) && !is.object(x)) {
    parts <- lapply(x, function(part) if (is.list(part) || !is_data(part)) portable(part) else part)
    if (is.data.frame(x)) x <- with_text_labels(structure(parts, class = "data.frame", row.names = attr(x, "row.names")))
    else x <- parts
  }
  if (!is_data(x) || sum(rapply(list(unclass(x)), length)) > most_values) list(`(other)` = class(x)[1])
  else with_text_labels(x)
}

# Promises, such as those of `data()`, are forced here. A data.table is changed in place, so it is copied.
variables_now <- function() {
  lapply(mget(ls(globalenv()), globalenv()), function(x) if (inherits(x, "data.table")) data.table::copy(x) else x)
}

changes_since <- function(before) {
  now <- variables_now()
  changed <- Filter(function(name) !name %in% names(before) || !identical(now[[name]], before[[name]]), names(now))
  by_name <- variables[["(by name)"]] # The text does not show which variables `assign` gives these origins to.
  variables[["(by name)"]] <- NULL
  lapply(changed, function(name) {
    if (length(by_name)) variables[[name]] <- combined(list(variables[[name]], by_name))
    x <- now[[name]]
    list(name = name, number = keep(x), result = utils::gethash(result_ids, x), notes = as.list(notes_on(x)),
         groups = as.list(setdiff(names(attr(x, "groups")), ".rows")), classes = as.list(class(x)),
         is_computed = length(setdiff(variables[[name]], "session")) > 0)
  })
}

note_printed <- function(x) {
  if (!is.null(x) && !is.function(x) && !inherits(x, figures)) printed[[length(printed) + 1]] <<- keep(x)
}

note_text <- function(x, y = NULL, labels = NULL, ...) {
  note_printed(plain_label(if (is.call(labels)) labels else as.list(labels)))
  annotations[[length(annotations) + 1]] <<- lapply(list(x = x, y = y), function(at) if (is.numeric(at)) as.list(unname(at)))
}

# The summary of a frame is a table of text. It stands for the numbers that it rounds.
watch_summary <- function() {
  registerS3method("summary", "data.frame", envir = baseenv(), function(object, ...) {
    table <- summary.data.frame(object, ...)
    numbers <- lapply(Filter(is.numeric, object), function(x) as.numeric(summary(as.numeric(x)))[1:6])
    utils::sethash(tabled, table, list2DF(numbers))
    table
  })
}

watch_kable <- function(...) {
  remember <- function(x) { # kableExtra reads a table back from its text, and tables that again.
    if (!"md_table_parser" %in% vapply(sys.calls(), function(call) head_of(call[[1]]), "")) last_tabled <<- x
  }
  suppressMessages(trace("kable", bquote(.(remember)(x)), print = FALSE, where = asNamespace("knitr")))
}

skip <- function(...) invisible(skipped[[length(skipped) + 1]] <<- paste0(...))
is_installation <- function(statement) is.call(statement) && grepl("(^|::)(install[._(]?|update\\.packages)", text(statement[[1]]))

# In place of R's own functions, for the script.
stand_ins <- list(
  install.packages = function(...) { skip("It installs packages, and was skipped."); invisible() },
  View = function(...) { skip("It opens a viewer, and was skipped."); invisible() },
  setwd = function(dir) {
    if (isTRUE(tryCatch(dir.exists(dir), error = function(e) FALSE))) return(setwd(dir))
    skip("It moves to a folder that is not here, and was skipped.")
    invisible(getwd())
  },
  fisher.test = function(...) {
    found <- stats::fisher.test(...)
    tight <- stats::fisher.test
    environment(tight) <- list2env(list(uniroot = function(...) stats::uniroot(..., tol = 1e-15)), parent = environment(tight))
    if (!is.null(found$estimate)) utils::sethash(tightened, found, tight(...))
    found
  },
  text = function(x, ...) {
    if (is_twins_plot) note_text(x, ...)
    graphics::text(x, ...)
  },
  abline = function(...) {
    if (is_twins_plot) annotations[[length(annotations) + 1]] <<- list(x = NULL, y = NULL)
    graphics::abline(...)
  },
  cat = function(..., file = "", sep = " ", fill = FALSE, labels = NULL, append = FALSE) {
    parts <- list(...)
    note_printed(utils::capture.output(do.call(cat, c(parts, sep = list(sep)), quote = TRUE)))
    cat(..., file = file, sep = sep, fill = fill, labels = labels, append = append)
  },
  message = function(..., domain = NULL, appendLF = TRUE) {
    if (!...length() || !inherits(..1, "condition")) note_printed(.makeMessage(...))
    message(..., domain = domain, appendLF = appendLF)
  },
  writeLines = function(text, con = stdout(), ...) {
    if (missing(con)) note_printed(as.character(text))
    writeLines(text, con, ...)
  })
