# Linked data, and the files and figures that come from them.

link <- function(matches, ...) UseMethod("link")

# reclin2 has a function of this name, which this one masks.
link.pairs <- function(matches, ...) reclin2::link(matches, ...)

link.default <- function(matches, ...) expect_step(matches, "linkcorr_matches", "calibrate()")

link.linkcorr_matches <- function(matches, a = NULL, b = NULL, keep = NULL, weights = NULL,
                                  strata = NULL, clusters = NULL, sampled = NULL, recall = NULL,
                                  recall_by = NULL, complete = NULL, reweight_by = NULL, ...) {
  no_more(...)
  new_step(
    "linkcorr_linked", "link", matches,
    a = unname(a), b = unname(b), keep = keep, weights = weights, strata = strata,
    clusters = clusters, sampled = sampled, recall = recall, recall_by = recall_by,
    complete = complete, reweight_by = reweight_by
  )
}

expect_linked <- function(x) expect_step(x, "linkcorr_linked", "link()")

transform.linkcorr_linked <- function(`_data`, ...) { # nolint: object_name_linter.
  linked <- `_data`
  expressions <- as.list(substitute(list(...)))[-1]
  if (sum(nzchar(names(expressions))) < length(expressions)) refuse("name each new column")
  for (i in seq_along(expressions)) {
    linked <- derive(linked, names(expressions)[i], expressions[[i]], parent.frame())
  }
  linked
}

derive <- function(linked, name, expression, env) {
  columns <- unlist(python("columns", linked))
  needs <- intersect(all.vars(expression), columns)
  # Other variables are taken as they are now, in case this step is made again.
  others <- Filter(function(x) exists(x, env), setdiff(all.vars(expression), needs))
  env <- list2env(mget(others, env, inherits = TRUE), parent = env)
  evaluate <- evaluator(name, expression, env, columns)
  new_step("linkcorr_linked", "derive", linked, name, as.list(needs), evaluate)
}

# The function that Python calls. An error cannot pass through Python, so it is returned.
evaluator <- function(name, expression, env, columns) {
  force(list(name, expression, env, columns))
  failed <- function(error) {
    hint <- paste("The linked columns are", toString(sQuote(columns, FALSE)))
    list(error = paste0("`", name, "`: ", conditionMessage(error), ". ", hint))
  }
  function(frame) {
    tryCatch(pack_column(row_by_row(expression, unpack_frame(frame), env), name), error = failed)
  }
}

# The rows include pairs that are surely false, so that a mean or a quantile of them is wrong.
row_by_row <- function(expression, frame, env) {
  values <- eval(expression, frame, env)
  if (!is_column(values) || length(values) != nrow(frame)) {
    stop("it must give one value for each row, from the columns that were linked")
  }
  some <- seq(1, nrow(frame), by = max(2, nrow(frame) %/% 20))
  again <- try(suppressWarnings(eval(expression, frame[some, , drop = FALSE], env)), silent = TRUE)
  is_same <- isTRUE(all.equal(as.vector(again), as.vector(values[some]), check.attributes = FALSE))
  if (!inherits(again, "try-error") && !is_same) {
    stop(
      "its value for a row depends on the other rows, of which some are false pairs. ",
      "Write any mean, quantile or break as a number"
    )
  }
  values
}

as.data.frame.linkcorr_linked <- function(x, ...) python("to_frame", x)

draws <- function(linked, number = 20, rng = 0) {
  expect_linked(linked)
  python("draws", linked, number, rng = rng)
}

mean.linkcorr_linked <- function(x, column, by = NULL, ...) {
  no_more(...)
  python("mean", x, column, by = by)
}

total <- function(linked, column, by = NULL) {
  expect_linked(linked)
  python("total", linked, column, by = by)
}
