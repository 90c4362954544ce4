# Makes the reference values of tests/results/test_references.py with R's survey package.
# Run it in this folder: Rscript survey.R
suppressMessages(library(survey))

set.seed(1)
n <- 360
people <- data.frame(stratum = rep(1:3, each = n / 3), cluster = rep(1:36, each = n / 36))
local <- rnorm(36)[people$cluster]
people$sex <- sample(c("f", "m"), n, replace = TRUE)
people$school <- cut(local + rnorm(n), c(-Inf, -0.5, 0.5, Inf), c("a", "b", "c"))
people$job <- cut(0.2 * as.integer(people$school) + rnorm(n), c(-Inf, 0, 1, Inf), c("x", "y", "z"))
people$w <- sample(5:40, n, replace = TRUE) * people$stratum
people$rare <- ifelse(people$school == "a" & people$job == "z", "y", as.character(people$job))
write.csv(people, "survey_people.csv", row.names = FALSE, quote = FALSE)

designs <- list(
  weights = svydesign(~1, weights = ~w, data = people),
  strata = svydesign(~1, strata = ~stratum, weights = ~w, data = people),
  clusters = svydesign(~cluster, strata = ~stratum, weights = ~w, data = people)
)

figures <- function(design) {
  by_row <- svyby(~job, ~ school + sex, design, svymean)
  by_col <- svyby(~school, ~job, design, svymean)
  overall <- svymean(~ interaction(job, school), design)
  totals <- svytotal(~ interaction(job, school), design)
  risks <- svyglm(I(job == "z") ~ school, design, family = quasipoisson(), epsilon = 1e-12)
  odds <- svyglm(I(job == "z") ~ school, design, family = quasibinomial(), epsilon = 1e-12)
  test <- function(x) c(x$statistic, x$parameter, x$p.value)
  degf_by <- function(group) sapply(split(seq_len(n), group), function(own) degf(design[own, ]))
  total_df <- c(outer(degf_by(people$job), degf_by(people$school), pmin))
  # Tables are listed row by row.
  list(
    row = t(matrix(coef(by_row), 6)), row_se = t(SE(by_row)),
    col = matrix(coef(by_col), 3), col_se = as.matrix(SE(by_col)),
    all = coef(overall), all_se = SE(overall),
    total = coef(totals), total_se = SE(totals), total_covariance = vcov(totals),
    total_limits = t(sapply(1:9, function(i) confint(totals, level = 0.9, df = total_df[i])[i, ])),
    row_df = degf_by(interaction(people$school, people$sex)), col_df = degf_by(people$job),
    school_df = degf_by(people$school), stratum_df = degf_by(people$stratum),
    two_strata_df = degf(subset(design, stratum <= 2)),
    test_in_a_domain = test(svychisq(~ school + job, subset(design, stratum == 2))),
    risk_ratio = exp(coef(risks))[-1], risk_ratio_log_se = SE(risks)[-1],
    odds_ratio = exp(coef(odds))[-1], odds_ratio_log_se = SE(odds)[-1],
    test = test(svychisq(~ school + job, design)),
    test_with_an_empty_cell = test(svychisq(~ school + rare, design))
  )
}

lines <- sprintf("# %s, survey %s", R.version.string, packageVersion("survey"))
lines <- c(lines, "design,figure,values")
for (name in names(designs)) {
  found <- figures(designs[[name]])
  values <- sapply(found, function(x) paste(sprintf("%.12g", x), collapse = " "))
  lines <- c(lines, paste(name, names(found), values, sep = ","))
}
writeLines(lines, "survey_figures.csv")
