\name{candidate_pairs}
\alias{candidate_pairs}
\alias{example_files}
\title{A linker's candidate pairs}
\description{
The pairs that a linker proposed, before conflicts between them were resolved, with the two files.
Print the result to see what was read. \code{example_files} gives two files of made-up people, in
which a person has the same id.
}
\usage{
candidate_pairs(pairs, a = NULL, b = NULL, score = NULL, flag = NULL, threshold = NULL,
  lower_is_better = FALSE, many = NULL, comparisons = NULL, ids = NULL,
  a_id = NULL, b_id = NULL, row_numbers = NULL)

example_files(name = "simple")
}
\arguments{
\item{pairs}{reclin2's pairs; the result of \code{fastLink}, with \code{dedupe.matches = FALSE} and
  \code{threshold.match = 0.001}; or a data frame with a column of ids for each file.}
\item{a, b}{The two whole files, as data frames, in the order in which the linker saw their rows.
  By default those that reclin2's pairs hold.}
\item{score}{The column of scores, or \code{FALSE} for none. By default one that a known linker writes.}
\item{flag}{The column that says which pairs the linker accepted, or \code{FALSE} for none. By
  default one with a name such as \code{selected}.}
\item{threshold}{Leaves out the pairs with a worse score.}
\item{lower_is_better}{Whether the score is a distance or a rank.}
\item{many}{\code{"a"} or \code{"b"}: a file whose records may have several true matches.}
\item{comparisons}{The columns that say how far a pair agrees on a field. By default reclin2's and
  fastLink's.}
\item{ids}{The two columns of \code{pairs} that hold the ids, if their names and places do not tell.}
\item{a_id, b_id}{The column of each file that holds its ids. By default the one that is named as in
  the pairs, or else \code{id_a} or \code{id_b}, \code{id} or \code{unique_id}. Where the pairs
  hold row numbers, those are the default ids.}
\item{row_numbers}{Whether the pairs hold row numbers, from 1. By default only reclin2's and
  fastLink's do.}
\item{name}{\code{"simple"}, \code{"survey"}, \code{"cohort"}, \code{"follow-up"} or \code{"febrl"}.}
}
\value{
Pairs, for \code{\link{calibrate}}. From \code{example_files}, a list of the data frames \code{a}
and \code{b}.
}
\examples{
files <- example_files()
ids <- merge(files$a, files$b, by = "birth_date")[c("id_a", "id_b")]
candidate_pairs(ids, files$a, files$b)
}
