\name{regress}
\alias{regress}
\alias{cox}
\alias{survival}
\alias{mean.linkcorr_linked}
\alias{total}
\title{Models, curves and means of linked data}
\description{
Linear, logistic and Poisson regression, Cox's model, Kaplan-Meier curves, means and totals, as
perfect linkage would give them. The standard errors are robust, and cover sampling and linkage.
}
\usage{
regress(linked, formula, family = "gaussian", exposure = NULL)
cox(linked, formula)
survival(linked, formula, times = NULL)
\method{mean}{linkcorr_linked}(x, column, by = NULL, \dots)
total(linked, column, by = NULL)
}
\arguments{
\item{linked, x}{From \code{\link{link}}.}
\item{formula}{As for \code{glm}. For \code{cox} and \code{survival} the outcome is
  \code{Surv(time, event)} or \code{Surv(entry, time, event)}, with an event that is logical, or 0
  or 1. \code{cox} takes \code{strata()}.}
\item{family}{\code{gaussian}, \code{binomial} or \code{poisson}, with its usual link.}
\item{exposure}{For Poisson rates, a column such as person-years. \code{offset(log(years))} does the
  same.}
\item{times}{Where to give the curves. By default at each group's events.}
\item{column, by}{A column of numbers or logicals, and columns that make groups.}
\item{\dots}{Not used.}
}
\details{
R works out each term, as in \code{\link{transform.linkcorr_linked}}. The terms with several columns
are \code{bs()} and \code{poly()}, of a column's name. Every factor has treatment contrasts, also an
ordered one. The first category of text is that in the order of Unicode, whatever the locale.
}
\value{A \link[=linkcorr_estimate]{result}.}
\examples{
files <- example_files()
ids <- merge(files$a, files$b, by = "birth_date")[c("id_a", "id_b")]
linked <- link(calibrate(candidate_pairs(ids, files$a, files$b)), "education", "income")
regress(linked, I(income == "high") ~ education, family = binomial)
}
