library(testthat)
library(linkcorr)

test_check("linkcorr")
