there_and_back <- function(frame) python("copy", frame)

random_frame <- function(n) {
  pick <- function(values) values[sample(length(values), n, replace = TRUE)]
  text <- c("b", "", "NA", "nan", "=1+1", "\u00e9\u4e2d", "two\nlines", NA)
  data.frame(
    logical = pick(c(TRUE, FALSE, NA)), integer = pick(c(0L, -1L, .Machine$integer.max, NA)),
    double = pick(c(rnorm(3), 1e300, -Inf, NA)), `some text` = replace(pick(text), 1, "a"),
    factor = factor(pick(text), sample(text)), ordered = ordered(pick(c(1:3, NA)), 4:1),
    date = as.Date("1970-01-01") + pick(c(-200000, 0, 19000, 2932896, NA)),
    moment = .POSIXct(pick(c(-1e9, 1.5, 1.7e9, NA)), "Europe/Amsterdam"), check.names = FALSE
  )
}

test_that("every kind of column comes back as it went", {
  for (seed in 1:40) {
    set.seed(seed)
    frame <- random_frame(sample(c(1, 2, 5, 50), 1))
    expect_identical(there_and_back(frame), frame)
  }
  expect_identical(there_and_back(frame[0, 1:3]), frame[0, 1:3])
})

test_that("Python sees each NA as missing, and nothing else", {
  set.seed(1)
  frame <- random_frame(200)
  expect_identical(as.list(python("isna", frame)), lapply(frame, is.na))
})

test_that("other encodings, long ids and durations keep their values", {
  frame <- data.frame(text = iconv("caf\u00e9", "UTF-8", "latin1"), days = .difftime(3, "days"))
  bits <- as.raw(c(1, 0, 0, 0, 0, 0, 0x20, 0))
  frame$id <- structure(readBin(bits, "double", endian = "little"), class = "integer64")
  expect_identical(
    as.list(there_and_back(frame)), list(text = "caf\u00e9", days = 3, id = "9007199254740993")
  )
  frame$shape <- list(1:2)
  expect_message(there_and_back(frame), "Left out.*shape")
  Encoding(frame$text) <- "UTF-8"
  expect_error(there_and_back(frame[1]), "column 'text' has text in another encoding")
})

test_that("missing values and the order of factors reach the results", {
  table <- as.table(correct(linked, "smoker", "job"))
  expect_identical(rownames(table), c("FALSE", "TRUE", "(missing)"))
  expect_equal(unname(rowSums(table)), tabulate(addNA(a$smoker)), tolerance = 0.03)
  rows_of <- function(...) rownames(as.table(correct(linked, ...)))
  expect_identical(rows_of("children", "job", missing = "drop"), c("0", "1", "2"))
  expect_identical(rows_of("school.level", "job"), levels(a$school.level))
  for (file in list(as.data.frame(linked), draws(linked, 1)[[1]])) {
    shared <- setdiff(names(file), "weight")
    expect_identical(lapply(file[shared], class), lapply(cbind(a, b)[shared], class))
    expect_identical(levels(file$school.level), levels(a$school.level))
    expect_true(all(file$entry %in% a$entry))
  }
})

test_that("the unmatched records of a kept file have NA", {
  rows <- as.data.frame(link(matches, "age", c("died", "job", "exit"), keep = "a"))
  for (name in c("died", "job", "exit")) expect_identical(is.na(rows[[name]]), !rows$matched)
  expect_type(rows$died, "logical")
})
