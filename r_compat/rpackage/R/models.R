# R's formulas. R works out every term but a spline, so that each means what it does in lm().

regress <- function(linked, formula, family = "gaussian", exposure = NULL) {
  expect_linked(linked)
  model <- read_formula(formula)
  if (length(model$strata) > 0) refuse("strata() is for cox()")
  if (length(model$offsets) > 0) {
    if (!is.null(exposure)) refuse("give exposure or an offset, and not both")
    exposure <- call("exp", Reduce(function(x, y) call("+", x, y), model$offsets))
  }
  linked <- with_columns(linked, c(model$outcome, model$plain, exposure), model$env)
  python(
    "model", linked, "regress", paste0(quoted(model$outcome), "\n~", model$terms),
    column_names(model$plain),
    family = family_name(family), exposure = if (!is.null(exposure)) column_name(exposure)
  )
}

family_name <- function(family) {
  if (is.function(family)) family <- family()
  if (!inherits(family, "family")) return(family)
  usual <- c(gaussian = "identity", binomial = "logit", poisson = "log")
  if (!isTRUE(usual[family$family] == family$link)) {
    refuse("family must be gaussian, binomial or poisson, with its usual link")
  }
  family$family
}

cox <- function(linked, formula) {
  expect_linked(linked)
  model <- read_formula(formula)
  if (length(model$offsets) > 0) refuse("cox() takes no offset")
  times <- follow_up(model$outcome)
  linked <- with_columns(linked, c(times, model$plain, model$strata), model$env)
  times <- lapply(times, column_name)
  python(
    "model", linked, "cox", model$terms, column_names(model$plain),
    time = times$time, event = times$event, entry = times$entry,
    strata = if (length(model$strata) > 0) column_names(model$strata)
  )
}

survival <- function(linked, formula, times = NULL) {
  expect_linked(linked)
  model <- read_formula(formula)
  if (length(model$offsets) + length(model$splines) > 0) refuse("survival() takes only groups")
  ends <- follow_up(model$outcome)
  groups <- c(model$plain, model$strata)
  linked <- with_columns(linked, c(ends, groups), model$env)
  ends <- lapply(ends, column_name)
  python(
    "survival", linked, time = ends$time, event = ends$event, entry = ends$entry,
    by = if (length(groups) > 0) column_names(groups), times = if (!is.null(times)) as.list(times)
  )
}

follow_up <- function(outcome) {
  if (!called(outcome) %in% "Surv" || !length(outcome) %in% 3:4) {
    refuse("the outcome must be Surv(time, event) or Surv(entry, time, event)")
  }
  parts <- as.list(match.call(function(time, time2, event) NULL, outcome))[-1]
  stats::setNames(parts, utils::tail(c("entry", "time", "event"), length(parts)))
}

read_formula <- function(formula) {
  env <- if (is.character(formula)) globalenv() else environment(formula)
  if (is.character(formula)) formula <- stats::as.formula(formula)
  if (!inherits(formula, "formula") || length(formula) != 3 || "." %in% all.vars(formula)) {
    refuse("the formula needs an outcome and named terms, as in cost ~ smoker + age")
  }
  terms <- stats::terms(formula)
  variables <- as.list(attr(terms, "variables"))[-1]
  role <- vapply(variables, role_of, "")
  has <- matrix(attr(terms, "factors") > 0, length(variables))
  if (any(colSums(has[role == "strata", , drop = FALSE]) > 0 & colSums(has) > 1)) {
    refuse("strata() cannot be part of an interaction")
  }
  is_term <- role != "strata" & rowSums(has) > 0
  text <- vapply(variables, quoted, "")
  text[role == "spline"] <- vapply(variables[role == "spline"], spline, "", env)
  product <- function(j) paste(text[is_term & has[, j]], collapse = ":")
  products <- vapply(seq_len(ncol(has)), product, "")
  inside <- function(calls) do.call(c, lapply(calls, function(x) unname(as.list(x))[-1]))
  list(
    outcome = variables[[1]], env = env,
    terms = paste(c(attr(terms, "intercept"), products[nzchar(products)]), collapse = " + "),
    plain = variables[is_term & role == "plain"], splines = variables[role == "spline"],
    strata = inside(variables[role == "strata"]), offsets = inside(variables[role == "offset"])
  )
}

role_of <- function(variable) {
  switch(called(variable),
    bs = , poly = "spline",
    strata = "strata",
    offset = "offset",
    "|" = , cluster = , frailty = , tt = , pspline = , ns = refuse(
      "the term ", deparse1(variable), " is not supported. For a spline use bs() or poly(), for ",
      "a survey's clusters link(clusters = ), and for any other model draws()"
    ),
    "plain"
  )
}

# The name of the function that is called, without its package.
called <- function(x) if (is.call(x)) sub(".*::", "", deparse1(x[[1]])) else ""

# A spline has several columns, which Python makes as R would.
spline <- function(variable, env) {
  if (!is.name(variable[[2]])) {
    refuse("derive the first argument of ", deparse1(variable), " with transform()")
  }
  literal <- function(x) {
    x <- eval(x, env)
    if (is.logical(x)) return(if (isTRUE(x)) "True" else "False")
    if (length(x) == 1) as.double(x) else paste0("[", toString(as.double(x)), "]")
  }
  options <- vapply(as.list(variable)[-(1:2)], function(x) as.character(literal(x)), "")
  options <- paste0(sub("(.+)", "\\1=", names(options)), options)
  paste0(called(variable), "(", toString(c(quoted(variable[[2]]), options)), ")")
}

column_name <- function(x) gsub("`", "", if (is.call(x)) deparse1(x) else as.character(x))

column_names <- function(variables) lapply(unname(variables), column_name)

quoted <- function(x) paste0("`", column_name(x), "`")

with_columns <- function(linked, variables, env) {
  for (x in Filter(is.call, variables)) linked <- derive(linked, column_name(x), x, env)
  linked
}
