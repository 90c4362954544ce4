\name{linkcorr_estimate}
\alias{linkcorr_estimate}
\alias{as.data.frame.linkcorr_estimate}
\alias{confint.linkcorr_estimate}
\alias{tidy.linkcorr_estimate}
\alias{tidy}
\alias{statement}
\alias{write_workbook}
\title{Results}
\description{
Every result has \code{print}, \code{coef}, \code{vcov}, \code{confint}, \code{as.data.frame},
\code{as.table} and \code{tidy}. \code{statement} gives a paragraph on the quality of the linkage,
for a paper, and \code{write_workbook} an Excel file.
}
\usage{
\method{as.data.frame}{linkcorr_estimate}(x, \dots, level = 0.95)
\method{confint}{linkcorr_estimate}(object, parm, level = 0.95, \dots)
\method{tidy}{linkcorr_estimate}(x, conf.int = FALSE, conf.level = 0.95,
  exponentiate = FALSE, \dots)

statement(x, level = 0.95)
write_workbook(x, path, also = list(), level = 0.95)
}
\arguments{
\item{x, object}{A result. The statement and the workbook are for tables from
  \code{\link{correct}}, means, totals, models and curves.}
\item{level, conf.level}{The confidence of the intervals.}
\item{parm}{The names or places of some values.}
\item{conf.int}{Whether to add the limits.}
\item{exponentiate}{Whether to give odds, rate or hazard ratios in place of coefficients.}
\item{path}{A name that ends in .xlsx.}
\item{also}{A list of further results.}
\item{\dots}{Not used.}
}
\details{
A result is a list of figures, and holds no record. After \code{readRDS} its methods work without
Python, at the levels 0.9, 0.95 and 0.99, and \code{vcov} for up to 500 values. Anything else, such
as \code{shares} or \code{statement}, needs the result to be computed in the session.

Pairs, matches and linked data hold both whole files. After \code{readRDS} they are computed again
when first used, which is refused if a review's file has changed.
}
\value{
\code{as.data.frame} gives the labels, the uncorrected value as \code{observed}, and
\code{estimate}, \code{se}, \code{low} and \code{high}. Only \code{print} shows a model's ratios in
place of its coefficients.
}
\examples{
tidy(shares(correct(matrix(c(300, 150, 100, 450), 2), q = 0.9)), conf.int = TRUE)
}
