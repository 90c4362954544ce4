# Install the package in the first argument, and record in it the Python in the second.
arguments <- commandArgs(trailingOnly = TRUE)

if (file.access(.libPaths()[1], mode = 2) != 0) {
  own <- strsplit(Sys.getenv("R_LIBS_USER"), .Platform$path.sep)[[1]][1]
  dir.create(own, recursive = TRUE, showWarnings = FALSE)
  .libPaths(c(own, .libPaths()))
}

absent <- Filter(function(x) !nzchar(system.file(package = x)), c("generics", "reticulate"))
if (length(absent) > 0) {
  if ("@CRAN@" %in% getOption("repos")) chooseCRANmirror(ind = 1, local.only = TRUE)
  install.packages(absent)
}

stopifnot(file.copy(arguments[1], tempdir(), recursive = TRUE, copy.mode = FALSE))
copy <- file.path(tempdir(), basename(arguments[1]))
dir.create(file.path(copy, "inst"))
writeLines(arguments[2], file.path(copy, "inst", "python-path"))
tryCatch(
  install.packages(copy, repos = NULL, type = "source"),
  warning = function(failure) stop(conditionMessage(failure), call. = FALSE)
)

invisible(linkcorr::example_files())
cat("library(linkcorr) now works in R, with", arguments[2], "\n")
