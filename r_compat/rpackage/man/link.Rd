\name{link}
\alias{link}
\alias{link.linkcorr_matches}
\alias{transform.linkcorr_linked}
\alias{draws}
\title{Linked data}
\description{
\code{link} makes one data set of some columns of both files, with a weighted row for each plausible
pair. \code{transform} derives further columns. \code{draws} gives whole linked files, each of which
could be the true one, for any other analysis.
}
\usage{
link(matches, \dots)
\method{link}{linkcorr_matches}(matches, a = NULL, b = NULL, keep = NULL, weights = NULL,
  strata = NULL, clusters = NULL, sampled = NULL, recall = NULL, recall_by = NULL,
  complete = NULL, reweight_by = NULL, \dots)
\method{transform}{linkcorr_linked}(`_data`, \dots)

draws(linked, number = 20, rng = 0)
}
\arguments{
\item{matches}{From \code{\link{calibrate}}. reclin2's pairs go to its function of this name.}
\item{a, b}{The columns of each file. A vector within a list, as in
  \code{list(c("sex", "age_group"), "region")}, is also crossed, which a table by both needs. A name
  that is in both becomes \code{a_NAME} and \code{b_NAME}.}
\item{keep}{\code{"a"} or \code{"b"}: that file's unmatched records are rows too, with \code{FALSE}
  in the column \code{matched}.}
\item{weights, strata, clusters}{The columns of a survey design.}
\item{sampled}{The file with the design, if both have such columns.}
\item{recall, recall_by}{The share of all true matches that is among the candidates: a number, or a
  vector that is named by the categories of the column \code{recall_by}.}
\item{complete, reweight_by}{A file of which every record has a match. The rows are reweighted to
  that whole file, by its named columns and by any further ones.}
\item{_data, linked}{From \code{link}.}
\item{\dots}{For \code{transform}, named expressions, which are worked out in turn. One whose value
  for a row depends on the other rows, as \code{x - mean(x)} does, is refused.}
\item{number}{How many files.}
\item{rng}{Seeds the draws. \code{set.seed} has no effect on them.}
}
\value{
Linked data, for \code{\link{correct}} and \code{\link{regress}}. Their \code{as.data.frame} has the
rows with a \code{weight}, which serves for point estimates only. \code{draws} gives a list of data
frames. With a design they have \code{weight}, and any \code{stratum} and \code{cluster}.
}
\examples{
files <- example_files()
ids <- merge(files$a, files$b, by = "birth_date")[c("id_a", "id_b")]
linked <- link(calibrate(candidate_pairs(ids, files$a, files$b)), "education", "income")
head(draws(transform(linked, rich = income == "high"), 2)[[1]])
}
