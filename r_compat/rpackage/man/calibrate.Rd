\name{calibrate}
\alias{calibrate}
\alias{calibrate.linkcorr_pairs}
\alias{review_sample}
\alias{disagreements}
\alias{quality}
\alias{save_matches}
\alias{load_matches}
\title{Each pair's probability of being a true match}
\description{
\code{calibrate} takes the probabilities from the pairs alone, or also from a clerical review of the
sheet that \code{review_sample} draws. Where it needs a review, its error has the class
\code{linkcorr_needs_review}. Every error has the class \code{linkcorr_error}.
}
\usage{
calibrate(design, \dots)
\method{calibrate}{linkcorr_pairs}(design, review = NULL, \dots)

review_sample(pairs, size = 300, done = NULL, path = NULL, hide = NULL, rng = 0)
disagreements(pairs, review, path = NULL, hide = NULL)
quality(matches)
save_matches(matches, path)
load_matches(path, a, b)
}
\arguments{
\item{design, pairs}{From \code{\link{candidate_pairs}}. A survey design goes to the function of
  this name in the package survey.}
\item{review, done}{Sheets with their column \code{correct} filled in: a data frame, the path of a
  file, or a list of those. The next sheet repeats no pair of \code{done}.}
\item{size}{The number of pairs to review.}
\item{path}{For a sheet, a new .xlsx, .csv or .tsv file to write it to. For
  matches, a file that by custom ends in .linkcorr, which Python and the command line read too.}
\item{hide}{Columns of the two files that the reviewer is not to see.}
\item{rng}{Seeds the draw. \code{set.seed} has no effect on it.}
\item{matches}{From \code{calibrate}.}
\item{a, b}{The two files, with the same records as when the matches were saved.}
\item{\dots}{Passed to methods.}
}
\value{
\code{calibrate} and \code{load_matches} give matches, for \code{\link{link}}. Their
\code{as.data.frame} has the ids \code{a} and \code{b}, and the \code{probability}.
\code{review_sample} gives a data frame, and \code{disagreements} a blank sheet of the pairs on
which reviewers differ. \code{quality} gives the precision and the recall of the
usual links, as a \link[=linkcorr_estimate]{result}.
}
\examples{
files <- example_files()
ids <- merge(files$a, files$b, by = "birth_date")[c("id_a", "id_b")]
pairs <- candidate_pairs(ids, files$a, files$b)
sheet <- review_sample(pairs, 100)
sheet$correct <- sheet$a == sheet$b
quality(calibrate(pairs, review = sheet))
}
