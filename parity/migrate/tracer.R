# Runs a script, and captures each call that it makes to the given packages. trace.py reads what this returns.
#
# As a package loads, and before anything can copy its functions, each of them gains a first statement that asks
# whether the user's code called it. If so, and it has a twin, its arguments are evaluated once and described, and the
# untouched function is called with them.
#
# trace.py evaluates this after the other R files here, in an environment that holds the limits `most_calls` and
# `most_values`, and in which the script can mask nothing. The file `code` holds the R code of the one at `path`, and
# `chunks` are a notebook's. `twins` names, for each package, the functions that have a twin. `loaded` are the
# packages that the script loads.
function(path, code, chunks, arguments, twins, encoding, keep_going, loaded) {
  calls <- list()
  keys <- character()
  results <- list()
  readings <- new.env()
  busy <- FALSE
  without_twin <- NULL # The latest call that has no twin, in a package whose plots are no results of an analysis.
  script <- NULL
  statement <- NULL
  loops <- NULL

  # These print or prepare data; metafor's `update` ends in a call that is captured in its own right.
  untraced <- paste0("^(print|format|fmt[xpt]2?|dfround|[gs]etmfopt|head|tail|cbind|rbind|pairmat|update\\.rma|gs|",
                     "fisherz(2r)?|logit|logistic|skew|kurtosi|",
                     "as\\.data\\.frame|as\\.matrix|\\[|\\$)($|[.<[])")

  ## Who called

  # Base R only passes calls on. Another package does too, when it calls a function that it was handed.
  by_user <- function(frame, caller) {
    repeat {
      home <- topenv(caller)
      if (!isNamespace(home)) return(TRUE)
      above <- Position(function(candidate) identical(candidate, caller), sys.frames())
      if (is.na(above) || above >= frame || getNamespaceName(home) %in% names(twins)) return(FALSE)
      heads <- vapply(max(frame - 1, above + 1):frame, function(i) text(sys.call(i)[[1]]), "")
      if (!isBaseNamespace(home) && !any(heads %in% names(formals(sys.function(above))))) return(FALSE)
      frame <- above
      caller <- sys.frame(sys.parents()[above])
    }
  }

  # An argument is evaluated late, so the statement is the caller's, and not that of the innermost frame.
  current_statement <- function(caller) {
    own <- Position(function(candidate) identical(candidate, caller), sys.frames(), right = TRUE, nomatch = 0)
    for (call in rev(sys.calls()[seq_len(own + 1)])) {
      place <- attr(call, "srcref")
      if (!is.null(place) && identical(attr(place, "srcfile"), script)) return(place)
    }
    statement
  }

  # The variable that a statement assigns this very call to.
  target_of <- function(place, call) {
    parsed <- tryCatch(str2lang(paste(as.character(place), collapse = "\n")), error = function(e) NULL)
    while (is.call(parsed) && text(parsed[[1]]) == "(") parsed <- parsed[[2]]
    assigns <- is.call(parsed) && text(parsed[[1]]) %in% c("<-", "=", "<<-") && is.symbol(parsed[[2]])
    if (!assigns) return(NULL)
    right <- parsed[[3]]
    if (is.call(right) && text(right[[1]]) %in% c("try", "suppressWarnings", "suppressMessages")) right <- right[[2]]
    if (is.call(right) && text(as.list(right)[-1]) == text(as.list(call)[-1])) as.character(parsed[[2]])
  }

  ## Capturing a call

  # The arguments that a function looks up in its data.
  masked_by <- function(name, original) {
    if (is.null(readings[[name]])) {
      source <- deparse1(original)
      readings[[name]] <- regmatches(source, gregexpr('(?<=\\.getx\\("|\\bcatch\\(")[^"]+', source, perl = TRUE))[[1]]
    }
    readings[[name]]
  }

  # The variables of the loops that the call stands in, or that it names: they tell one pass from the next.
  scalars_in <- function(call, place, caller) {
    start <- position(place[1], place[5])
    telling <- loops$from <= start & start <= loops$to | loops$variable %in% all.vars(call)
    found <- sapply(unique(loops$variable[telling]), get0, caller, simplify = FALSE)
    found <- Filter(function(value) is.atomic(value) && length(value) == 1, found)
    if (length(found)) paste(names(found), "=", vapply(found, as.character, ""), collapse = ", ")
  }

  note <- function(about, call, caller) {
    if (length(calls) >= most_calls) halt("too_many", "it passes parity's limit of ", most_calls, " calls")
    place <- current_statement(caller)
    call[[1]] <- as.name(about$name)
    keys[length(calls) + 1] <<- call_key(call)
    calls[[length(calls) + 1]] <<- c(about, line = place[1], source = substr(deparse(call, 500L, nlines = 1), 1, 200),
                                    target = target_of(place, call), scalars = scalars_in(call, place, caller))
    length(calls)
  }

  capture <- function(about, original, frame, written, call, caller) {
    expressions <- as.list(call)[-1]
    labels <- if (is.null(names(expressions))) rep("", length(expressions)) else names(expressions)
    formal <- labels %in% names(formals(original))
    dots <- cumsum(!formal)
    promised <- function(i) if (formal[i]) frame[[labels[i]]] else eval(call("...elt", dots[i]), frame)
    absent <- vapply(seq_along(labels), function(i) formal[i] && eval(call("missing", labels[i]), frame), TRUE)
    masked <- labels %in% masked_by(about$method, original) & !absent
    first <- match(names(formals(original))[1], labels, 1)

    is_own_data <- about$method == "metafor::aggregate.escalc"
    is_regression <- about$method == "meta::metareg.meta"
    has_data <- "data" %in% labels[!absent] || about$method == "meta::update.meta"
    data <- if (has_data) frame$data else if (is_own_data) promised(first)
    if (is_own_data && "select" %in% labels) { # It takes the bare names of columns.
      places <- as.list(stats::setNames(seq_len(ncol(data) + 1), c(names(data), "ki")))
      frame$select <- eval(expressions[["select"]], places, caller)
    }
    in_analysis <- about$package == "meta" && about$dispatched && !has_data
    mask <- if (!any(masked)) NULL else if (!is.null(data)) as.data.frame(data)
    else if (in_analysis) analysis_variables(promised(first), caller)
    else if (about$dispatched && is.list(promised(first))) promised(first)[["data"]]
    if (about$package == "metafor" && "pairmat" %in% all.names(call)) { # It looks for the model where anova() leaves it.
      assign("pairmat", promised(first), metafor:::.metafor)
    }
    given <- vector("list", length(labels))
    is_read <- about$package == "meta" & labels %in% c("formula", "subgroup", "byvar") # It reads their source too.
    value_of <- function(i) {
      if (masked[i] && !is.null(mask)) eval(expressions[[i]], mask, caller)
      else if (is_regression && labels[i] == "formula") regression_formula(expressions[[i]], promised(i))
      else promised(i)
    }
    fails <- logical(length(labels)) # R minds an error in an argument only if it comes to use that argument.
    for (i in which(!absent)) {
      made <- length(calls)
      given[i] <- list(tryCatch(value_of(i), error = function(e) {
        if (length(calls) > made || i == first && !is.symbol(expressions[[i]])) stop(e)
        fails[i] <<- TRUE
        NULL
      }))
      if (!is.symbol(expressions[[i]]) && !is_read[i] && !fails[i]) call[i + 1] <- if (is.language(given[[i]])) list(enquote(given[[i]])) else given[i]
    }

    if (about$package == "metafor") rm(list = intersect("pairmat", names(metafor:::.metafor)), envir = metafor:::.metafor)

    columns <- if (is.data.frame(data)) names(data) else colnames(data)
    plain <- if (is_regression) with_workspace_variables(given, given[[first]]) else with_formula_variables(given, data)
    described <- if (is.null(plain)) given else plain$given
    if (startsWith(about$name, "rma")) described <- without_names(described, labels)
    if (about$package == "meta") described <- without_study_names(described, labels)
    arguments <- lapply(which(!absent), function(i) {
      c(list(label = labels[i], named = labels[i] %in% names(written)),
        if (masked[i] && in_analysis) describe_in_analysis(given[[i]], expressions[[i]], caller, mask)
        else if (masked[i] && !is.null(mask)) describe_in_data(described[[i]], expressions[[i]], caller, data, labels[i])
        else c(describe(described[[i]], expressions[[i]], caller, columns),
               written = if (is.call(expressions[[i]])) computed_as(expressions[[i]])))
    })
    if (!is.null(plain) && !identical(plain$data, data)) {
      arguments <- Filter(function(argument) argument$label != "data", arguments)
      arguments <- c(arguments, list(list(label = "data", named = TRUE, value = store(plain$data))))
    }
    id <- note(about, written, caller)
    calls[[id]]$arguments <<- arguments
    calls[[id]]$settings <<- as.list(changed_settings(data))
    calls[[id]]$unread <<- as.list(setdiff(labels[!formal], ""))
    calls[[id]]$unevaluated <<- as.list(labels[fails])
    calls[[id]]$loose_formula <<- is.null(plain)
    if (length(plain$spread)) calls[[id]]$spread <<- plain$spread
    if (length(plain$renamed)) calls[[id]]$renamed <<- plain$renamed
    if (about$dispatched) calls[[id]]$classes <<- as.list(class(given[[first]]))

    matched <- as.call(c(call[[1]], expressions))
    call[[1]] <- original
    before <- globalenv()$.Random.seed
    busy <<- TRUE
    on.exit({
      busy <<- FALSE
      if (!identical(before, globalenv()$.Random.seed)) calls[[id]]$state <<- store(before)
      if (any(fails) && !is.null(calls[[id]]$error)) calls[[id]] <<- NULL # R had no arguments to give a twin.
    })
    calls[[id]]$error <<- "it was interrupted"
    outcome <- withCallingHandlers(
      withVisible(eval(call, caller)), error = function(e) calls[[id]]$error <<- message_of(e))
    calls[[id]]$error <<- NULL
    value <- outcome$value
    if (any(is_read)) calls[[id]]$arguments <<- c(arguments, implied_subgroup_name(arguments, value))
    if (is.list(value) && is.call(value[["call"]])) value[["call"]] <- matched
    results[id] <<- list(with_labels_as_in(value, Filter(is.data.frame, given)))
    if (is.list(value) || is.function(value) || inherits(value, "vcovCR") || length(value) > 1) {
      utils::sethash(result_ids, value, id)
      utils::sethash(equal_results, value, c(utils::gethash(equal_results, value), id))
    }
    if (outcome$visible) value else invisible(value)
  }

  ## Tracing the packages

  # Whether to capture the call that is under way. One that has no twin is only noted.
  wanted <- function(about, frame, caller) {
    if (busy || !by_user(frame, caller)) return(FALSE)
    if (about$has_twin) return(TRUE)
    id <- note(about, sys.call(frame), caller)
    if (!about$package %in% c("metafor", "meta")) without_twin <<- list(id = id, frame = sys.frame(frame))
    FALSE
  }

  traced <- function(original, package, name, method) {
    about <- list(package = package, name = name, method = paste0(package, "::", method), dispatched = name != method,
                  has_twin = gsub(".", "_", name, fixed = TRUE) %in% twins[[package]])
    replacement <- original
    body(replacement) <- bquote({
      if (.(wanted)(.(about), base::sys.nframe(), base::parent.frame())) {
        return(.(capture)(.(about), .(original), base::environment(), base::sys.call(), base::match.call(),
                          base::parent.frame()))
      }
      .(body(original))
    })
    if (about$has_twin) utils::sethash(traced_names, replacement, paste0(package, "::", name))
    replacement
  }

  instrument <- function(package, ...) {
    space <- asNamespace(package)
    methods <- getNamespaceInfo(space, "S3methods")
    methods <- methods[is.na(methods[, 4]), , drop = FALSE]
    for (method in grep(untraced, union(methods[, 3], getNamespaceExports(space)), value = TRUE, invert = TRUE)) {
      original <- space[[method]]
      if (typeof(original) != "closure" || "UseMethod" %in% all.names(body(original))) next
      rows <- which(methods[, 3] == method)
      replacement <- traced(original, package, c(methods[rows, 1], method)[1], method)
      unlockBinding(method, space)
      assign(method, replacement, space)
      lockBinding(method, space)
      for (row in rows) registerS3method(methods[row, 1], methods[row, 2], replacement, space)
    }
  }

  ## Running the script

  compiler::enableJIT(0) # Compiling the traced functions anew would take far longer than running them.
  for (package in names(twins)) setHook(packageEvent(package, "onLoad"), instrument)
  leave <- function(save, status = 0, ...) {
    if (status == 0) halt("quit") else halt("exit", "it quit with status ", status)
  }
  show <- function(x, ...) {
    note_printed(x)
    print(x, ...)
  }
  top <- 0 # Scripts test `sys.nframe() == 0` to see if they are run, and not sourced.
  depth <- function() max(do.call(sys.nframe, list(), envir = parent.frame()) - top, 0L)
  missing_file <- NULL # R names it only in a warning.
  name_missing_file <- function(w) if (startsWith(conditionMessage(w), "cannot open")) missing_file <<- conditionMessage(w)
  mask <- function(...) {
    if ("parity" %in% search()) detach("parity")
    masks <- c(stand_ins, q = leave, quit = leave, print = show, show = show, print.data.frame = show, sys.nframe = depth)
    attach(masks, name = "parity", warn.conflicts = FALSE)
  }
  mask()
  setHook(packageEvent("Matrix", "attach"), mask) # It has a `print` of its own.
  setHook(packageEvent("knitr", "onLoad"), watch_kable)
  watch_summary()
  set.seed(NULL)

  records <- list()
  draws <- FALSE
  note_figure <- function() {
    in_twins_package <- function(i) environmentName(topenv(environment(sys.function(i)))) %in% names(twins)
    lacks_twin <- any(vapply(sys.frames(), identical, TRUE, without_twin$frame))
    if (lacks_twin && identical(without_twin$id, length(calls))) { # It is listed as a figure, and not as a call.
      calls[[length(calls)]] <<- without_twin$id <<- NULL
    }
    is_twins_plot <<- busy || !lacks_twin && any(vapply(seq_len(sys.nframe()), in_twins_package, TRUE))
    draws <<- draws || !is_twins_plot
  }
  for (hook in c("plot.new", "grid.newpage")) setHook(hook, note_figure)
  is_model <- function(origin) is.list(origin) && length(origin) == 1 && inherits(results[origin[[1]]][[1]], "rma")
  failure_of <- function(e) {
    message <- message_of(e)
    if (message == "cannot open the connection") message <- c(missing_file, message)[1]
    list(error = list(message = message, package = if (inherits(e, "packageNotFoundError")) e$package))
  }

  # A simulation that passes the limit is left behind whole, so that the rest of the script migrates.
  forget_calls_after <- function(last) {
    calls <<- utils::head(calls, last)
    results <<- utils::head(results, last)
    utils::clrhash(result_ids)
    utils::maphash(equal_results, function(value, ids) {
      ids <- ids[ids <= last]
      if (length(ids)) utils::sethash(result_ids, value, max(ids))
      utils::sethash(equal_results, value, if (length(ids)) ids)
    })
  }

  # Runs one statement, and says if its value was printed, and what else it gave.
  evaluate <- function(parsed, shows) {
    before <- length(calls)
    top <<- sys.nframe() + 4L # withCallingHandlers, withVisible, and the two frames of eval.
    outcome <- withCallingHandlers(withVisible(eval(parsed, globalenv())), warning = name_missing_file)
    value <- outcome$value
    is_update <- inherits(value, "data.table") && !data.table::shouldPrint(value)
    is_device <- identical(value, grDevices::dev.cur()) # What a function gives that ends in `dev.off()`.
    if (is_shown <- shows && outcome$visible && !is.null(value) && !is_update && !is_device) show(value)
    made <- seq_along(calls)[seq_along(calls) > before]
    names(made) <- keys[made]
    has_numbers <- is_shown && !is.function(value) && !inherits(value, figures) &&
      (!is.character(value) || any(grepl("[0-9]", value)) && !inherits(value, "summaryDefault")) # That lists lengths.
    list(is_shown = is_shown, outputs = outputs_of(parsed[[1]], statement[1], has_numbers, script, made, is_model))
  }

  # The parts of calls' results among a statement's outputs.
  results_in <- function(outputs) {
    lapply(Filter(is.list, combined(lapply(outputs, `[[`, "origins"))), function(origin) {
      part <- part_of(results[origin[[1]]][[1]], origin[-1])
      if (length(part) || length(origin) == 1) calls[[origin[[1]]]]$printed <<- c(calls[[origin[[1]]]]$printed, list(as.list(part)))
      c(origin[1], part)
    })
  }

  # Runs one statement, or the parts that take its place, and keeps a record of each. Returns whether it failed.
  run <- function(parsed, about, shows = TRUE) {
    if (!is.null(parts <- parts_of(parsed[[1]], about, shows, encoding))) {
      run_part <- function(part) {
        place <- part$about$place
        if (identical(attr(place, "srcfile"), script)) statement <<- place
        run(part$parsed, part$about, part$shows)
      }
      return(!is.null(Find(function(part) run_part(part) && !keep_going, parts)))
    }
    before <- list(calls = length(calls), variables = variables_now(), state = globalenv()$.Random.seed)
    printed <<- list()
    skipped <<- annotations <<- list()
    draws <<- FALSE
    if (is_installation(parsed[[1]])) parsed <- expression(install.packages())
    outcome <- tryCatch(evaluate(parsed, shows), error = failure_of, exit = failure_of, too_many = function(e) {
      forget_calls_after(before$calls)
      failure_of(e)
    })
    lost <- Filter(function(output) output$saves || "computed" %in% output$origins, outcome$outputs)
    changes <- changes_since(before$variables)
    records[[length(records) + 1]] <<- c(about[c("source", "above", "after")], list(
      line = statement[1], folder = getwd(), calls = list(before$calls, length(calls)), printed = printed, draws = draws,
      state = if (!identical(before$state, globalenv()$.Random.seed)) keep(before$state), annotations = annotations,
      skipped = unique(skipped),
      changes = changes, is_shown = isTRUE(outcome$is_shown), error = outcome$error,
      results = results_in(outcome$outputs), lost = lapply(lost, `[`, c("line", "source", "saves"))))
    for (part in definitions_by(parsed[[1]], changes)) run(part$parsed, part$about)
    !is.null(outcome$error)
  }

  stopped <- FALSE
  folder <- getwd()
  failure <- tryCatch({
    set_command_line(path, as.character(arguments))
    run_profile()
    parameters <- if (length(chunks)) enter_notebook(normalizePath(path), encoding)
    folder <- getwd()
    if (length(parameters)) {
      statement <- 1L
      do.call(run, part_from(parameters))
    }
    script <- srcfilecopy(basename(path), lines <- readLines(code, warn = FALSE, encoding = "UTF-8"))
    statements <- parse(text = lines, srcfile = script, keep.source = TRUE)
    if (length(calls_to("for", statements))) loops <- loops_in(statements)
    sources <- sources_of(attr(statements, "srcref"), lines)
    for (i in seq_along(statements)) {
      statement <- attr(statements, "srcref")[[i]]
      chunk <- Find(function(one) one$line <= statement[1], chunks, right = TRUE)
      if (!identical(chunk, if (i > 1) last_chunk)) is_run <- chunk_option(chunk, "eval", TRUE)
      last_chunk <- chunk
      if (length(chunks) && !is_run) next
      if (stopped <- run(statements[i], sources[[i]]) && !keep_going && !chunk_option(chunk, "error", FALSE)) break
    }
  }, quit = function(condition) NULL, limit = conditionMessage, error = conditionMessage)

  busy <- TRUE
  chains <- if (is.null(failure)) unique(lapply(calls_to(c("$", "[["), statements), chain_of))
  for (id in seq_along(results)) {
    if (!is.null(calls[[id]]$target)) calls[[id]]$picked <- picked_from(results[[id]], calls[[id]]$target, chains)
  }
  rm(list = ls(globalenv()), envir = globalenv())
  # These are functions, because R copies every option whenever the worker saves or restores them.
  options(parity.result = function(i) results[[i]], parity.value = function(i) values[[i]],
          parity.kept = function(i) portable(kept[[i]]), OutDec = ".")
  packages <- unique(vapply(calls, `[[`, "", "package"))
  versions <- lapply(packages, function(name) list(name, getNamespaceVersion(name)[[1]]))
  list(calls = calls, notes = notes, versions = versions, failure = failure, line = statement[1], stopped = stopped,
       statements = records, folder = folder, absent = as.list(Filter(function(name) !nzchar(system.file(package = name)), loaded)))
}
