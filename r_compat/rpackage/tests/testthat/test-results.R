table <- correct(linked, "school.level", "job")
fit <- regress(linked, died ~ age, family = binomial)
results <- list(
  table, fit, shares(table), risk_ratio(table, "low", "office"), cramers_v(table), quality(matches),
  odds_ratio(table, reference = c("low", "middle"), event = "office"), total(linked, "cost"),
  mean(linked, "cost", by = c("smoker", "job")), correct(matches, c("smoker", "children"), MATCHED),
  survival(linked, Surv(cost, died) ~ 1, times = c(50, 100))
)

test_that("every result has R's methods, which agree, also after saveRDS", {
  for (result in results) {
    again <- saved_and_read(result)
    frame <- as.data.frame(again, level = 0.9)
    expect_identical(frame, as.data.frame(result, level = 0.9))
    expect_identical(printed(again), printed(result))
    expect_identical(unname(coef(again)), frame$estimate)
    expect_equal(sqrt(diag(vcov(again))), stats::setNames(frame$se, names(coef(again))))
    expect_identical(unname(confint(again, level = 0.9)[, "95 %"]), frame$high)
    expect_identical(tidy(again, conf.int = TRUE, conf.level = 0.9)$conf.low, frame$low)
  }
})

test_that("a saved result holds no record, and says what it can no longer do", {
  expect_lt(length(serialize(fit, NULL)), 10000)
  expect_lt(diff(confint(fit, "age", level = 0.5)[1, ]), diff(confint(fit, "age")[1, ]))
  expect_error(confint(saved_and_read(fit), level = 0.5), "compute it again")
  expect_error(shares(saved_and_read(table)), "compute it again")
})

test_that("linked data work after saveRDS, with the values that variables had", {
  cutoff <- 60
  derived <- transform(linked, old = age > cutoff)
  cutoff <- 30
  expect_identical(as.data.frame(saved_and_read(derived)), as.data.frame(derived))
})

test_that("a table is labelled by its variables, and is nearer the truth than the links", {
  frame <- as.data.frame(table)
  expect_named(frame, c("school.level", "job", "observed", "estimate", "se", "low", "high"))
  true <- xtabs(~ school.level + job, merge(a, b, by = "id"))[as.matrix(frame[1:2])]
  expect_lt(sum(abs(frame$estimate - true)), sum(abs(frame$observed - true)))
  expect_equal(unname(rowSums(as.table(shares(table)))), c(1, 1, 1))
  expect_equal(unname(coef(sum_over(table, "job"))), unname(rowSums(as.table(table))))
  expect_equal(tidy(fit, exponentiate = TRUE)$estimate, unname(exp(coef(fit))))
})

test_that("with perfect links, a bare table and its test are R's own", {
  both <- merge(a, b, by = "id")
  counts <- xtabs(~ school.level + job, both)
  expect_equal(as.table(correct(counts, q = 1)), counts, ignore_attr = c("call", "class"))
  expect_equal(independence_test(correct(counts, 1))$statistic, chisq.test(counts)$statistic)
  audit <- c(correct = 180, checked = 200)
  expect_equal(coef(correct(both, "school.level", "job", audit)), coef(correct(counts, audit)))
  expect_equal(coef(correct(addmargins(counts), 0.9, drop = "Sum")), coef(correct(counts, 0.9)))
})

test_that("there is a statement and a workbook", {
  expect_output(statement(fit), "candidate pairs")
  test <- independence_test(table)
  write_workbook(table, path <- tempfile(fileext = ".xlsx"), also = list(fit, test))
  expect_true("xl/workbook.xml" %in% unzip(path, list = TRUE)$Name)
  expect_error(statement(shares(table)), "must be a table")
})
