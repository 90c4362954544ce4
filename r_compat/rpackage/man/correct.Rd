\name{correct}
\alias{correct}
\alias{correct.linkcorr_linked}
\alias{correct.linkcorr_matches}
\alias{correct.data.frame}
\alias{correct.default}
\alias{MATCHED}
\title{The table that perfect linkage would give}
\description{
From linked data; from matches, which is short for \code{\link{link}} and then \code{correct}; or,
given the share of correct links, from a linked file or a two-way table.
}
\usage{
correct(x, \dots)
\method{correct}{linkcorr_linked}(x, rows, cols, blocks = NULL, missing = "category",
  ordered = NULL, \dots)
\method{correct}{linkcorr_matches}(x, rows, cols, blocks = NULL, missing = "category",
  ordered = NULL, weights = NULL, strata = NULL, clusters = NULL, sampled = NULL,
  recall = NULL, recall_by = NULL, complete = NULL, reweight_by = NULL, \dots)
\method{correct}{data.frame}(x, rows, cols, q, blocks = NULL, missing = "category",
  ordered = NULL, weights = NULL, strata = NULL, clusters = NULL, method = "adaptive", \dots)
\method{correct}{default}(x, q, ordered = NULL, method = "adaptive", drop = NULL,
  keep = NULL, \dots)

MATCHED
}
\arguments{
\item{x}{Linked data, matches, a data frame with a row for each link, or a two-way table of counts.}
\item{rows, cols}{One or more columns; from matches, of file a and of file b. \code{MATCHED} in
  place of either counts the other file's records as matched or unmatched.}
\item{blocks}{Columns that divide the links. The result is the sum of their tables.}
\item{missing}{\code{"category"} labels \code{NA} as \code{(missing)}; \code{"drop"} leaves those
  rows out and counts them.}
\item{ordered}{Whether the categories have an order. By default those of ordered factors do.}
\item{weights, strata, clusters, sampled, recall, recall_by, complete, reweight_by}{As in
  \code{\link{link}}.}
\item{q}{The share of the links that is correct; an audit, as in
  \code{c(correct = 180, checked = 200)}; or a vector that is named by the blocks.}
\item{method}{\code{"adaptive"}, or an estimator of Eikenhout's 2023 thesis.}
\item{drop, keep}{Labels of lines to leave out, such as totals; and of categories that only look
  like totals.}
\item{\dots}{Passed to methods.}
}
\value{A \link[=linkcorr_estimate]{result}, from which come \code{\link{shares}} and ratios.}
\examples{
correct(matrix(c(300, 150, 100, 450), 2), q = 0.9)
}
