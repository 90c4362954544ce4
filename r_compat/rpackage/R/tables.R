# Tables, and what is derived from them.

MATCHED <- list(.kind = "matched") # nolint: object_name_linter.

correct <- function(x, ...) UseMethod("correct")

correct.linkcorr_linked <- function(x, rows, cols, blocks = NULL, missing = "category",
                                    ordered = NULL, ...) {
  no_more(...)
  python("correct", x, rows, cols, blocks = blocks, missing = missing, ordered = ordered)
}

correct.linkcorr_matches <- function(x, rows, cols, blocks = NULL, missing = "category",
                                     ordered = NULL, weights = NULL, strata = NULL, clusters = NULL,
                                     sampled = NULL, recall = NULL, recall_by = NULL,
                                     complete = NULL, reweight_by = NULL, ...) {
  no_more(...)
  python(
    "correct", x, rows, cols,
    blocks = blocks, missing = missing, ordered = ordered, weights = weights, strata = strata,
    clusters = clusters, sampled = sampled, recall = recall, recall_by = recall_by,
    complete = complete, reweight_by = reweight_by
  )
}

correct.data.frame <- function(x, rows, cols, q, blocks = NULL, missing = "category",
                               ordered = NULL, weights = NULL, strata = NULL, clusters = NULL,
                               method = "adaptive", ...) {
  no_more(...)
  python(
    "correct_links", x, q,
    rows = rows, cols = cols, blocks = blocks, missing = missing, ordered = ordered,
    weights = weights, strata = strata, clusters = clusters, method = method
  )
}

correct.default <- function(x, q, ordered = NULL, method = "adaptive", drop = NULL, keep = NULL,
                            ...) {
  if (!is.matrix(x)) {
    refuse("x must come from link() or calibrate(), or be a two-way table or a linked data frame")
  }
  no_more(...)
  x <- as.table(x)
  labels <- function(i, side) {
    text <- replace(dimnames(x)[[i]], is.na(dimnames(x)[[i]]), "(missing)")
    name <- c(setdiff(names(dimnames(x))[i], ""), side)[1]
    list2DF(stats::setNames(list(text), name))
  }
  python(
    "correct_table", as.data.frame(matrix(x, nrow(x))), labels(1, "row"), labels(2, "col"), q,
    ordered = ordered, method = method, drop = as.list(drop), keep = as.list(keep)
  )
}

of_table <- function(.name, x, ...) {
  if (!inherits(x, "linkcorr_estimate") || !x$is_correction) {
    refuse("the first argument must be a table from correct()")
  }
  python(.name, x, ...)
}

shares <- function(x, by = "row") of_table("proportions", x, by)

sum_over <- function(x, variables) of_table("sum_over", x, variables)

risk_ratio <- function(x, reference, event, adjust = NULL) {
  of_table("risk_ratio", x, reference = reference, event = event, adjust = adjust)
}

odds_ratio <- function(x, reference, event, adjust = NULL) {
  of_table("odds_ratio", x, reference = reference, event = event, adjust = adjust)
}

cramers_v <- function(x) of_table("cramers_v", x)

independence_test <- function(x) {
  test <- of_table("test", x)
  figures <- unlist(test$figures)
  df <- figures[endsWith(names(figures), "df")]
  structure(class = c("linkcorr_test", "htest"), list(
    statistic = stats::setNames(figures["statistic"], if (length(df) > 1) "F" else "X-squared"),
    parameter = df, p.value = figures[["pvalue"]], method = test$title,
    data.name = deparse1(substitute(x)), state = holding(test$python)
  ))
}
