\name{shares}
\alias{shares}
\alias{sum_over}
\alias{risk_ratio}
\alias{odds_ratio}
\alias{cramers_v}
\alias{independence_test}
\title{Figures of a corrected table}
\description{Their uncertainty covers sampling and linkage; that of sums of counts, linkage alone.}
\usage{
shares(x, by = "row")
sum_over(x, variables)
risk_ratio(x, reference, event, adjust = NULL)
odds_ratio(x, reference, event, adjust = NULL)
cramers_v(x)
independence_test(x)
}
\arguments{
\item{x}{From \code{\link{correct}}, in this session.}
\item{by}{\code{"row"}, \code{"col"} or \code{"all"}: within which the shares add up to 1.}
\item{variables}{Those to add the table up over.}
\item{reference}{The category to compare with. Several are merged. If two variables have the label,
  name one: \code{c(smoker = "no")}.}
\item{event}{The category whose risk or odds is compared.}
\item{adjust}{Variables of the table to adjust for, by Mantel and Haenszel's method.}
}
\value{A \link[=linkcorr_estimate]{result}; from \code{independence_test}, an \code{htest}.}
\examples{
counts <- matrix(c(300, 150, 100, 450), 2, dimnames = list(c("men", "women"), c("manual", "office")))
risk_ratio(correct(counts, q = 0.9), reference = "women", event = "manual")
}
