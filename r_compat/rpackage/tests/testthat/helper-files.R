# Two files of the same people in different orders, with a key that some people share.
made_up <- function(n = 1500) {
  set.seed(1)
  a <- data.frame(
    id = 1e5 + seq_len(n), key = sample(4 * n, n, replace = TRUE), age = sample(20:80, n, TRUE),
    smoker = sample(c(TRUE, FALSE, NA), n, TRUE, c(0.3, 0.6, 0.1)),
    children = sample(c(0:2, NA), n, TRUE),
    school.level = factor(sample(c("low", "middle", "high"), n, TRUE), c("low", "middle", "high")),
    entry = as.Date("2010-01-01") + sample(1000, n, TRUE),
    area = sample(30, n, TRUE), w = 1 + runif(n)
  )
  b <- data.frame(
    id = a$id, key = a$key, cost = exp(rnorm(n, 3 + a$age / 50 + (a$smoker %in% TRUE), 0.5)),
    job = ifelse(as.integer(a$school.level) + rnorm(n) > 2, "office", "caf\u00e9"),
    exit = as.Date("2013-01-01") + ceiling(rexp(n, exp(a$age / 40) / 5000)),
    died = runif(n) < 0.7, visits = rpois(n, 2)
  )[sample(n), ]
  rows <- merge(data.frame(.x = seq_len(n), key = a$key), data.frame(.y = seq_len(n), key = b$key))
  list(a = a, b = b, rows = rows[c(".x", ".y")], is_true = a$id[rows$.x] == b$id[rows$.y])
}

files <- made_up()
a <- files$a
b <- files$b
pairs <- candidate_pairs(files$rows, a, b)
matches <- calibrate(pairs)
linked <- link(
  matches, c("age", "smoker", "children", "school.level", "entry"),
  c("cost", "job", "exit", "died", "visits")
)

answered <- function(sheet) {
  sheet$correct <- a$id[sheet$a] == b$id[sheet$b]
  sheet
}

# A logical comparison, with missing values, and a score that true pairs tend to have higher.
evidence <- function() {
  set.seed(2)
  n <- nrow(files$rows)
  agrees <- replace(runif(n) < ifelse(files$is_true, 0.9, 0.2), runif(n) < 0.05, NA)
  list(agrees = agrees, weight = ifelse(is.na(agrees), 1, ifelse(agrees, 4, -1)))
}

# The layout of reclin2 0.5.0 after compare_pairs(), predict(add = TRUE) and select_threshold().
as_from_reclin2 <- function() {
  seen <- evidence()
  structure(
    data.frame(files$rows, key = seen$agrees, weights = seen$weight, selected = seen$weight > 0),
    class = c("pairs", "data.table", "data.frame"), blocking_on = "key", x = a, y = b
  )
}

# The layout of fastLink 0.6.1, whose matches have lost the class of a data frame.
as_from_fastlink <- function(threshold = 0.001) {
  seen <- evidence()
  posterior <- plogis(seen$weight)
  kept <- posterior >= threshold
  rows <- data.frame(inds.a = files$rows$.x[kept] + 0, inds.b = files$rows$.y[kept] + 0)
  structure(class = "fastLink", list(
    matches = structure(rows, class = c("fastLink", "matchesLink")),
    EM = list(zeta.j = cbind(unique(posterior))),
    patterns = data.frame(gamma.1 = 2, gamma.2 = 2 * seen$agrees[kept]),
    posterior = posterior[kept], nobs.a = nrow(a), nobs.b = nrow(b)
  ))
}

printed <- function(x) paste(utils::capture.output(print(x)), collapse = "\n")

saved_and_read <- function(x) {
  saveRDS(x, path <- tempfile())
  readRDS(path)
}
