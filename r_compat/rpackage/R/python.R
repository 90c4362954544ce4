# Calling the Python side, whose other end is r_compat/bridge/calls.py.

session <- new.env()

bridge <- function() {
  if (is.null(session$bridge)) {
    recorded <- system.file("python-path", package = "linkcorr")
    if (nzchar(recorded) && !nzchar(Sys.getenv("RETICULATE_PYTHON"))) {
      Sys.setenv(RETICULATE_PYTHON = readLines(recorded))
      on.exit(Sys.unsetenv("RETICULATE_PYTHON"))
    }
    session$bridge <- tryCatch(reticulate::import("r_compat.bridge.calls"), error = no_python)
  }
  session$bridge
}

no_python <- function(error) {
  refuse(
    "the Python side of linkcorr cannot be loaded: ", trimws(conditionMessage(error)),
    "\nRun `make rpackage` in its checkout, or `python -m r_compat.install_rpackage` with ",
    "the Python that has it, and restart R. RETICULATE_PYTHON, or a Python that is already ",
    "running in this session, takes the place of that one."
  )
}

# The outermost call of this package, which is the one that the user typed.
users_call <- function() {
  is_ours <- function(i) identical(environment(sys.function(i)), environment(users_call))
  sys.call(Position(is_ours, seq_len(sys.nframe())))
}

refuse <- function(..., class = NULL) {
  stop(errorCondition(paste0(...), class = c(class, "linkcorr_error"), call = users_call()))
}

# Arguments without a name go by position. Named ones that are NULL take Python's default.
python <- function(.name, ...) {
  run <- bridge()$run
  arguments <- list(...)
  is_named <- seq_along(arguments) %in% which(nzchar(names(arguments)))
  options <- Filter(Negate(is.null), arguments[is_named])
  outcome <- run(.name, for_python(unname(arguments[!is_named])), for_python(options))
  for (text in outcome$warnings) warning(warningCondition(text, call = users_call()))
  if (!is.null(outcome$error)) {
    refuse(outcome$error, class = if (outcome$needs_review) "linkcorr_needs_review")
  }
  from_python(outcome$value)
}

for_python <- function(x) {
  if (inherits(x, c("linkcorr_step", "linkcorr_estimate", "linkcorr_test"))) return(live(x))
  if (is.data.frame(x)) return(pack_frame(x))
  if (is.function(x) || is.null(x)) return(x)
  if (is.list(x)) lapply(x, for_python) else value_or_list(x)
}

value_or_list <- function(x) {
  if (!is.atomic(x)) refuse("write names in quotation marks, and not as ", deparse1(x))
  if (anyNA(x)) refuse("an argument is NA")
  if (is.object(x)) x <- stats::setNames(as.character(x), names(x))
  if (length(x) == 1 && is.null(names(x))) as.vector(x) else as.list(x)
}

from_python <- function(x) {
  if (!is.list(x) || is.object(x)) return(x)
  if (identical(x[[".kind"]], "frame")) return(unpack_frame(x))
  if (identical(x[[".kind"]], "estimate")) return(new_estimate(lapply(x, from_python)))
  lapply(x, from_python)
}

# Pairs, matches and linked data live in Python, where saveRDS cannot follow. So each is a step that
# remembers its call, and makes it again when it is first used after readRDS.
new_step <- function(.class, .name, ..., .files = character()) {
  step <- list(call = list(.name, ...), files = tools::md5sum(.files))
  step$state <- holding(python(.name, ...))
  structure(step, class = c(.class, "linkcorr_step"))
}

holding <- function(object) list2env(list(python = object), parent = emptyenv())

live <- function(x) {
  if (reticulate::py_is_null_xptr(x$state$python)) {
    if (!inherits(x, "linkcorr_step")) {
      refuse("a result that was saved holds its figures alone; for this, compute it again")
    }
    is_same <- vapply(names(x$files), function(f) identical(tools::md5sum(f), x$files[f]), TRUE)
    if (!all(is_same)) {
      refuse("this was made from ", names(x$files)[!is_same][1], ", which has changed or is gone")
    }
    x$state$python <- do.call(python, x$call)
  }
  x$state$python
}

print.linkcorr_step <- function(x, ...) {
  writeLines(python("describe", x))
  invisible(x)
}

summary.linkcorr_step <- function(object, ...) object

# A method's `...` would swallow a misspelt argument.
no_more <- function(...) {
  if (...length() > 0) {
    refuse("unused argument ", sub("^list", "", deparse1(substitute(list(...)))))
  }
}

expect_step <- function(x, class, maker) {
  if (!inherits(x, class)) {
    refuse("the first argument must come from ", maker, ", but is of class ", class(x)[1])
  }
}
