# From a linker's output to matches.

candidate_pairs <- function(pairs, a = NULL, b = NULL, score = NULL, flag = NULL, threshold = NULL,
                            lower_is_better = FALSE, many = NULL, comparisons = NULL, ids = NULL,
                            a_id = NULL, b_id = NULL, row_numbers = NULL) {
  if (inherits(pairs, "cluster_pairs")) refuse("collect the pairs with reclin2::cluster_collect()")
  if (inherits(pairs, "fastLink.dedupe") || isTRUE(attr(pairs, "deduplication"))) {
    refuse("these pairs deduplicate one file, but linkcorr is for the linkage of two")
  }
  a <- file_as_linked("a", a, attr(pairs, "x", exact = TRUE))
  b <- file_as_linked("b", b, attr(pairs, "y", exact = TRUE))
  if (inherits(pairs, "fastLink")) pairs <- fastlink_frame(pairs, a, b)
  if (!is.data.frame(pairs)) {
    refuse("pairs must be a data frame, reclin2's pairs or the result of fastLink()")
  }
  new_step(
    "linkcorr_pairs", "candidate_pairs", pairs, a, b,
    score = score, flag = flag, threshold = threshold, lower_is_better = lower_is_better,
    many = many, comparisons = comparisons, ids = if (!is.null(ids)) as.list(ids),
    a_id = a_id, b_id = b_id, row_numbers = row_numbers
  )
}

# reclin2 keeps the files that it saw. The user's may have other columns, but not other rows.
file_as_linked <- function(side, file, seen) {
  if (is.null(file)) file <- seen
  if (!is.data.frame(file)) refuse(side, " must be a data frame: the whole file that was linked")
  if (is.null(seen)) return(file)
  expect_rows(side, file, nrow(seen))
  for (name in intersect(names(file), names(seen))) {
    if (is_shuffled(file[[name]], seen[[name]])) {
      refuse("file ", side, " is not in the order in which it was linked: see column '", name, "'")
    }
  }
  file
}

is_shuffled <- function(x, y) {
  if (identical(x, y) || !is_column(x) || !is_column(y)) return(FALSE)
  x <- as.character(x)
  y <- as.character(y)
  !identical(x, y) && identical(sort(x, method = "radix"), sort(y, method = "radix"))
}

expect_rows <- function(side, file, linked) {
  if (nrow(file) != linked) {
    refuse("file ", side, " has ", nrow(file), " rows, but the one that was linked had ", linked)
  }
}

fastlink_frame <- function(out, a, b) {
  if (is.null(out$posterior)) {
    refuse("give the whole result of fastLink(), with some matches and their posterior")
  }
  expect_rows("a", a, out$nobs.a)
  expect_rows("b", b, out$nobs.b)
  if (min(out$posterior) > 0.5 && any(out$EM$zeta.j > 0.001 & out$EM$zeta.j < 0.5)) {
    warning(warningCondition(call = users_call(), paste(
      "fastLink kept only its likeliest pairs, so the matches that it missed cannot be recovered.",
      "Link with threshold.match = 0.001 and dedupe.matches = FALSE"
    )))
  }
  data.frame(unclass(out$matches), posterior = out$posterior, out$patterns)
}

review_sample <- function(pairs, size = 300, done = NULL, path = NULL, hide = NULL, rng = 0) {
  expect_step(pairs, "linkcorr_pairs", "candidate_pairs()")
  python(
    "review_sample", pairs, size,
    done = sheets(done), path = expanded(path), hide = as.list(hide), rng = rng
  )
}

disagreements <- function(pairs, review, path = NULL, hide = NULL) {
  expect_step(pairs, "linkcorr_pairs", "candidate_pairs()")
  python("disagreements", pairs, sheets(review), path = expanded(path), hide = as.list(hide))
}

# In Windows, R and Python differ on where ~ is.
expanded <- function(path) if (!is.null(path)) path.expand(path)

# Data frames and paths, as a list. A path must still hold in another working directory.
sheets <- function(review) {
  if (is.null(review)) return(NULL)
  review <- if (is.data.frame(review)) list(review) else unname(as.list(review))
  lapply(review, function(x) if (is.character(x)) normalizePath(x, mustWork = FALSE) else x)
}

# The survey package has a generic of this name. Whichever was attached last serves both.
calibrate <- function(design, ...) UseMethod("calibrate")

calibrate.default <- function(design, ...) {
  if (!inherits(design, c("survey.design", "svyrep.design", "twophase", "twophase2"))) {
    expect_step(design, "linkcorr_pairs", "candidate_pairs()")
  }
  survey::calibrate(design, ...)
}

calibrate.linkcorr_pairs <- function(design, review = NULL, ...) {
  no_more(...)
  review <- sheets(review)
  paths <- as.character(Filter(is.character, review))
  new_step("linkcorr_matches", "calibrate", design, review = review, .files = paths)
}

quality <- function(matches) {
  expect_step(matches, "linkcorr_matches", "calibrate()")
  python("quality", matches)
}

as.data.frame.linkcorr_matches <- function(x, ...) python("probabilities", x)

save_matches <- function(matches, path) {
  expect_step(matches, "linkcorr_matches", "calibrate()")
  python("save", matches, expanded(path))
  invisible(matches)
}

load_matches <- function(path, a, b) {
  path <- normalizePath(path, mustWork = FALSE)
  a <- file_as_linked("a", a, NULL)
  b <- file_as_linked("b", b, NULL)
  new_step("linkcorr_matches", "load", path, a, b, .files = path)
}

example_files <- function(name = "simple") {
  stats::setNames(python("example_files", name), c("a", "b"))
}
