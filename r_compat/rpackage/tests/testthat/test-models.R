# Once the weights have seen a model's terms, R's own weighted fit must give the same figures.
test_that("a formula means what it does in glm(), and its terms have the same names", {
  bs <- splines::bs
  cutoff <- 60
  seen <- transform(
    linked,
    old = age > cutoff, old_smoker = old & smoker, kids = factor(children), log_cost = log(cost)
  )
  rows <- as.data.frame(seen)
  same_as_glm <- function(formula, family = gaussian) {
    environment(formula) <- environment()
    theirs <- suppressWarnings(glm(formula, family, rows, weights = weight))
    expect_equal(coef(regress(seen, formula, family)), coef(theirs), tolerance = 0.01)
  }
  same_as_glm(log(cost) ~ I(age > cutoff) * smoker + school.level)
  same_as_glm(cost ~ age + I(age^2) + factor(children) - 1)
  same_as_glm(I(job == "office") ~ relevel(school.level, "high"), binomial)
  same_as_glm(cost ~ cut(age, c(0, 60, 100)) + I(children %in% 1:2))
  same_as_glm(visits ~ smoker + offset(log(age)), poisson())
})

test_that("splines have R's number of columns, and nest the straight line", {
  expect_length(coef(regress(linked, cost ~ splines::bs(age, df = 4))), 5)
  raw <- regress(linked, cost ~ poly(age, 2, raw = TRUE))
  by_hand <- regress(linked, cost ~ age + I(age^2))
  expect_equal(unname(coef(raw)), unname(coef(by_hand)), tolerance = 0.01)
})

test_that("terms that would be wrong are refused", {
  expect_error(regress(linked, cost ~ I(age - mean(age))), "depends on the other rows")
  expect_error(transform(linked, band = cut(cost, 3)), "depends on the other rows")
  area <- a$area
  expect_error(suppressWarnings(regress(linked, cost ~ I(age / area))), "I\\(age/area\\)")
  expect_error(regress(linked, cost ~ (1 | children)), "not supported")
  expect_error(regress(linked, cost ~ log(height)), "height.*columns are 'age'")
  expect_error(regress(linked, died ~ age, binomial("probit")), "usual link")
  expect_error(regress(linked, cost ~ .), "named terms")
})

test_that("Cox's model and the curves are those of the survival package", {
  library(survival)
  timed <- transform(linked, days = as.numeric(exit - entry))
  rows <- as.data.frame(timed)
  formula <- Surv(days, died) ~ age + smoker + strata(school.level)
  expect_equal(coef(cox(timed, formula)), coef(coxph(formula, rows, weight)), tolerance = 0.01)
  formula <- Surv(age, age + days / 365, event = died) ~ smoker
  expect_equal(coef(cox(timed, formula)), coef(coxph(formula, rows, weight)), tolerance = 0.05)
  formula <- Surv(days, died) ~ school.level
  ours <- as.data.frame(survival(timed, formula, times = 1500))
  theirs <- summary(survfit(formula, rows, weight), times = 1500)
  expect_equal(ours$estimate, theirs$surv, tolerance = 0.01)
  expect_identical(levels(ours$school.level), levels(a$school.level))
})

test_that("draws work with mitools, mice and survey, and agree with the model", {
  surveyed <- link(matches, "age", "cost", weights = "w", clusters = "area")
  fit <- regress(surveyed, cost ~ age)
  files <- mitools::imputationList(draws(surveyed, 20, rng = 1))
  design <- survey::svydesign(ids = ~cluster, weights = ~weight, data = files)
  pooled <- mitools::MIcombine(with(design, survey::svyglm(cost ~ age)))
  expect_lt(max(abs(coef(pooled) - coef(fit)) / sqrt(diag(vcov(fit)))), 0.5)
  expect_equal(vcov(pooled), vcov(fit), tolerance = 0.3)
  by_mice <- mice::pool(with(files, lm(cost ~ age, weights = weight)))
  expect_equal(by_mice$pooled$estimate, unname(coef(pooled)))
})

test_that("calibrate() serves both this package and survey", {
  design <- survey::svydesign(~1, weights = ~w, data = a)
  expect_equal(sum(weights(calibrate(design, ~1, population = 5000))), 5000)
  user <- list2env(list(pairs = pairs), parent = baseenv())
  expect_s3_class(evalq(survey::calibrate(pairs), user), "linkcorr_matches")
})
