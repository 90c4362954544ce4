# Makes the reference values of tests/analysis/test_references.py with R's survey and survival.
# Run it in this folder: Rscript models.R
suppressMessages({library(survey); library(survival)})

set.seed(1)
n <- 240
people <- data.frame(stratum = rep(1:3, each = n / 3), cluster = rep(1:24, each = n / 24))
local <- rnorm(24)[people$cluster]
people$w <- sample(5:40, n, replace = TRUE) * people$stratum
people$one <- 1
people$sex <- sample(c("f", "m"), n, replace = TRUE)
people$school <- sample(c("a", "b", "c"), n, replace = TRUE)
people$age <- round(runif(n, 20, 80), 1)
risk <- with(people, (age - 50) / 30 + (sex == "m") / 2 + local / 3)
people$cost <- round(10 + 3 * risk + rt(n, 4), 2)
people$ill <- rbinom(n, 1, plogis(risk))
people$time <- pmin(ceiling(rexp(n, exp(risk) / 8)), sample(5:20, n, replace = TRUE))  # many ties
people$event <- rbinom(n, 1, 0.7)
people$entry <- floor(runif(n) * people$time * 0.7)
people$visits <- rpois(n, people$time * exp(risk) / 3)
write.csv(people, "models_people.csv", row.names = FALSE, quote = FALSE)

designs <- list(
  none = svydesign(~1, weights = ~one, data = people),
  weights = svydesign(~1, weights = ~w, data = people),
  clusters = svydesign(~cluster, strata = ~stratum, weights = ~w, data = people)
)
both <- function(x) c(coef(x), unlist(SE(x)))
tight <- glm.control(epsilon = 1e-14, maxit = 50)
exact <- coxph.control(eps = 1e-11)

of_a_design <- function(design) list(
  linear = both(svyglm(cost ~ school + age * sex, design)),
  logistic = both(svyglm(ill ~ school + age, design, family = quasibinomial(), control = tight)),
  poisson = both(svyglm(visits ~ sex + log(age) + offset(log(time)), design,
                        family = quasipoisson(), control = tight)),
  cox = both(svycoxph(Surv(time, event) ~ sex + age, design, control = exact)),
  cox_late = both(svycoxph(Surv(entry, time, event) ~ sex + age + strata(school), design,
                           control = exact)),
  mean = both(svymean(~cost, design)),
  total = both(svytotal(~cost, design)),
  mean_by = both(svyby(~cost, ~school, design, svymean)),
  total_by = both(svyby(~cost, ~school, design, svytotal))
)

people$id <- seq_len(n)
cox <- function(fit) c(coef(fit), sqrt(diag(vcov(fit))))
curve <- function(fit) with(summary(fit, times = c(1, 2.5, 6, 10)), c(surv, std.err, lower, upper))
found <- lapply(designs, of_a_design)
# Areas of 1, 2, 5 and 16 clusters. The last is two strata.
area <- findInterval(people$cluster, c(1, 2, 4, 9))
areas <- lapply(1:4, function(own) designs$clusters[area == own, ])
limits <- function(of) sapply(areas, function(x) suppressWarnings(confint(of(~cost, x), df = degf(x))))
found$areas <- list(df = sapply(areas, degf), mean = limits(svymean), total = limits(svytotal),
                    total_se = sapply(areas, function(x) SE(svytotal(~cost, x))))
found$survival <- list(
  cox = cox(coxph(Surv(time, event) ~ sex + age, people, robust = TRUE, control = exact)),
  cox_late = cox(coxph(Surv(entry, time, event) ~ sex + age + strata(school), people, id = id,
                       robust = TRUE, control = exact)),
  curve = curve(survfit(Surv(time, event) ~ sex, people)),
  curve_late = curve(survfit(Surv(entry, time, event) ~ sex, people, id = id, robust = TRUE)),
  curve_weights = curve(survfit(Surv(time, event) ~ sex, people, weights = w, robust = TRUE))
)

lines <- sprintf("# %s, survey %s, survival %s", R.version.string, packageVersion("survey"),
                 packageVersion("survival"))
lines <- c(lines, "design,figure,values")
for (name in names(found)) {
  values <- sapply(found[[name]], function(x) paste(sprintf("%.12g", x), collapse = " "))
  lines <- c(lines, paste(name, names(values), values, sep = ","))
}
writeLines(lines, "models_figures.csv")
