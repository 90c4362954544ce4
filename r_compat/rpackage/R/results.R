# Results: lists of plain figures, which need no Python and hold no record.

new_estimate <- function(x) {
  x$state <- holding(x$python)
  x[c(".kind", "python")] <- NULL
  structure(x, class = "linkcorr_estimate")
}

print.linkcorr_estimate <- function(x, ...) {
  writeLines(x$summary)
  invisible(x)
}

summary.linkcorr_estimate <- function(object, ...) object

coef.linkcorr_estimate <- function(object, ...) {
  labels <- do.call(paste, c(unname(object$labels), sep = ":"))
  stats::setNames(object$figures$estimate, labels)
}

vcov.linkcorr_estimate <- function(object, ...) {
  values <- if (is.null(object$covariance)) python("covariance", object) else object$covariance
  labels <- names(stats::coef(object))
  matrix(values$value, length(labels), dimnames = list(labels, labels))
}

limits <- function(x, level) {
  kept <- x$limits[[as.character(level)]]
  if (is.null(kept)) python("limits", x, level) else kept
}

confint.linkcorr_estimate <- function(object, parm, level = 0.95, ...) {
  both <- as.matrix(limits(object, level))
  tails <- format(100 * c(1 - level, 1 + level) / 2, trim = TRUE, digits = 3)
  dimnames(both) <- list(names(stats::coef(object)), paste(tails, "%"))
  if (missing(parm)) both else both[parm, , drop = FALSE]
}

as.data.frame.linkcorr_estimate <- function(x, ..., level = 0.95) {
  cbind(x$labels, x$figures[c("observed", "estimate", "se")], limits(x, level))
}

as.table.linkcorr_estimate <- function(x, ...) {
  as.table(tapply(x$figures$estimate, x$labels, identity))
}

tidy.linkcorr_estimate <- function(x, conf.int = FALSE, # nolint: object_name_linter.
                                   conf.level = 0.95, # nolint: object_name_linter.
                                   exponentiate = FALSE, ...) {
  scale <- if (exponentiate) exp else identity
  tidied <- cbind(x$labels, estimate = scale(x$figures$estimate), std.error = x$figures$se)
  if (!is.null(x$p_value)) {
    tidied <- cbind(tidied, statistic = x$figures$estimate / x$figures$se, p.value = x$p_value)
  }
  if (conf.int) tidied[c("conf.low", "conf.high")] <- scale(limits(x, conf.level))
  cbind(tidied, observed = scale(x$figures$observed))
}

statement <- function(x, level = 0.95) {
  expect_publishable(x)
  text <- python("statement", x, level)
  writeLines(text)
  invisible(text)
}

write_workbook <- function(x, path, also = list(), level = 0.95) {
  expect_publishable(x)
  python("to_excel", x, expanded(path), also = also, level = level)
  invisible(x)
}

expect_publishable <- function(x) {
  if (!inherits(x, "linkcorr_estimate") || !x$has_statement) {
    refuse("x must be a table from correct(), a mean, a total, a model or curves")
  }
}
