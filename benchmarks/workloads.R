# The calls of the R package that are timed.
#
# `Rscript workloads.R FUNCTION` prints the seconds of one, on the saved files of this folder.

library(linkcorr)

workloads <- list(
  table = function(matches) correct(link(matches, "y", "z"), "y", "z"),
  logistic_model = function(matches) {
    terms <- paste0("x", 0:9)
    regress(link(matches, terms, "ill"), reformulate(terms, "ill"), family = binomial)
  }
)

pairs <- read.csv("pairs.csv")
a <- read.csv("a.csv")
b <- read.csv("b.csv")
if ("ill" %in% names(b)) b$ill <- as.logical(b$ill)

invisible(example_files())  # starting Python is not part of the call
seconds <- system.time({
  matches <- calibrate(candidate_pairs(pairs, a, b, a_id = "id", b_id = "id", score = "score"))
  as.data.frame(workloads[[commandArgs(trailingOnly = TRUE)]](matches))
})
writeLines(format(seconds[["elapsed"]]))
