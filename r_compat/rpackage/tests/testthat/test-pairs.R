test_that("ids are row numbers from 1, in the sheet and in the matches", {
  sheet <- review_sample(pairs, 100, rng = 1)
  expect_identical(sheet$a_id, a$id[sheet$a])
  expect_identical(sheet$b_exit, b$exit[sheet$b])
  expect_false(identical(sheet, review_sample(pairs, 100, rng = 2)))
  found <- as.data.frame(matches)
  expect_setequal(paste(found$a, found$b), do.call(paste, files$rows))
})

test_that("ids in columns give what row numbers give", {
  by_id <- data.frame(id_a = a$id[files$rows$.x], id_b = b$id[files$rows$.y])
  found <- as.data.frame(calibrate(candidate_pairs(by_id, a, b)))
  expect_equal(found$probability, as.data.frame(matches)$probability)
  expect_equal(found$b, b$id[as.data.frame(matches)$b])
  renamed <- stats::setNames(a, c("person", names(a)[-1]))
  expect_error(candidate_pairs(by_id, renamed, b), "with a_id=, or pass row_numbers = TRUE")
  expect_match(printed(candidate_pairs(by_id, renamed, b, a_id = "person")), "'person' of file a")
})

test_that("a review comes as data frames or as files", {
  first <- answered(review_sample(pairs, 100))
  path <- tempfile(fileext = ".csv")
  second <- review_sample(pairs, 50, done = first, path = path)
  expect_error(review_sample(pairs, 50, done = transform(first, a = rev(a))), "these pairs")
  write.csv(answered(second), path, row.names = FALSE)
  from_file <- calibrate(pairs, review = list(first, path))
  from_frames <- calibrate(pairs, review = list(first, answered(second)))
  expect_identical(as.data.frame(from_file), as.data.frame(from_frames))
  expect_false(identical(as.data.frame(from_file), as.data.frame(matches)))
  expect_error(review_sample(pairs, 50, path = path), class = "linkcorr_error")
  unlink(path)
  expect_error(quality(saved_and_read(from_file)), "has changed or is gone")
})

test_that("two reviewers' disagreements make a sheet", {
  first <- second <- answered(review_sample(pairs, 40, hide = "cost"))
  second$correct[7] <- !first$correct[7]
  expect_identical(disagreements(pairs, list(first, second))$a, first$a[7])
  expect_false("b_cost" %in% names(first))
})

test_that("a refusal that a review cures has its own class, and R's syntax", {
  resolved <- candidate_pairs(files$rows[files$is_true, ], a, b)
  error <- expect_error(calibrate(resolved), class = "linkcorr_needs_review")
  expect_match(conditionMessage(error), "review_sample(pairs", fixed = TRUE)
  expect_identical(conditionCall(error), quote(calibrate(resolved)))
})

test_that("reclin2's pairs bring their files, score, flag and comparisons", {
  said <- printed(candidate_pairs(as_from_reclin2()))
  for (part in c("row numbers", "Score: 'weights'", "'selected' rejects", "Comparisons: 'key'")) {
    expect_match(said, part, fixed = TRUE)
  }
  expect_identical(printed(candidate_pairs(as_from_reclin2(), transform(a, new = 1), b)), said)
  expect_error(candidate_pairs(as_from_reclin2(), a, b[order(b$id), ]), "b is not in the order")
  expect_error(candidate_pairs(as_from_reclin2(), a[-1, ], b), "a has 1499 rows")
  expect_error(candidate_pairs(structure(as_from_reclin2(), deduplication = TRUE)), "deduplicate")
})

test_that("fastLink's result brings its posterior and patterns", {
  from_fastlink <- candidate_pairs(as_from_fastlink(), a, b)
  expect_match(printed(from_fastlink), "Score: 'posterior'.*Comparisons: 'gamma.1', 'gamma.2'")
  found <- as.data.frame(calibrate(from_fastlink))
  expect_gt(mean(found$probability[a$id[found$a] == b$id[found$b]]), 0.9)
  expect_warning(candidate_pairs(as_from_fastlink(0.85), a, b), "threshold.match = 0.001")
  expect_error(candidate_pairs(as_from_fastlink()), "a must be a data frame")
  expect_error(candidate_pairs(as_from_fastlink()$matches, a, b), "whole result of fastLink")
})

test_that("saved matches load again, with row numbers or with ids", {
  for (id in list(NULL, "id")) {
    own <- calibrate(candidate_pairs(files$rows, a, b, a_id = id, b_id = id))
    save_matches(own, path <- tempfile(fileext = ".linkcorr"))
    expect_identical(as.data.frame(load_matches(path, a, b)), as.data.frame(own))
  }
})

test_that("errors read as R's do", {
  scored <- cbind(files$rows, distance = evidence()$weight)
  expect_error(candidate_pairs(scored, a, b), "score = FALSE")
  expect_error(candidate_pairs(scored, a, b, score = "distance"), "lower_is_better = TRUE")
  expect_error(correct(linked, "age", "job"), "transform(linked, age = factor(age))", fixed = TRUE)
  expect_error(
    correct(linked, c("smoker", "children"), "job"), "list(c('smoker', 'children'), ...)",
    fixed = TRUE
  )
  expect_error(regress(linked, job ~ age), "with transform(), as in yes = `job` ==", fixed = TRUE)
  expect_error(link(matches, "True"), "'True'")
  expect_error(link(matches, "age", wieghts = "w"), "unused argument (wieghts", fixed = TRUE)
  expect_error(link(pairs, "age"), "must come from calibrate()", fixed = TRUE)
  expect_error(draws(linked, NA), "is NA")
})
