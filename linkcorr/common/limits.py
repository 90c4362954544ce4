"""The largest inputs that linkcorr accepts. Each is checked before any memory is committed."""

CELLS = 1_000_000
"""Cells of one table."""

CATEGORIES = 10_000
"""Categories of a variable in which nearly every record has one of its own."""

BLOCK_CELLS = 5_000_000
"""Cells of all blocks together."""

LINKS = 10**11
"""Links in a table, or records in a file."""

DENSE_N = 10_000
"""Order of a permutation matrix, which takes 800 MB at the limit."""

STUDY_N = 100_000
"""Records in a simulated file."""

STUDY_RECORDS = 10_000_000
"""Records in all the simulated files of a study."""

STUDY_CATEGORIES = 100
"""Rows, or columns, of a simulated table."""

STUDY_CELLS = 1_000_000
"""Cells of all the tables of a study, at all its values of q."""

REPLICATES = 10_000_000
"""Replicates of the thesis study."""

SWEEP_DESIGNS = 10_000
"""Designs in a sweep."""

REPETITIONS = 100_000
"""Repetitions of the neighbour study."""

DRAWS = 100_000_000
"""Random numbers in one call, and swaps in one permutation."""

TERMS = 500
"""Coefficients of a model, and categories of a column that makes groups."""

POINTS = 1_000
"""Times of all the survival curves of a result together."""

FILES_DRAWN = 1_000
"""Linked files that are drawn in one call."""

POSTERIOR_VALUES = 10_000_000
"""Probabilities in one array of ``rev_probabilities_fun``."""

NEIGHBOURS = 1_000_000
"""Neighbours of one record."""

CLASSES = 50
"""Classes of the neighbour model."""

WORKBOOK_CELLS = 30_000_000
"""Cells in a sheet of a workbook, all of which are read into memory."""

PAIRS = 100_000_000
"""Candidate pairs: two for each record of a census of fifty million."""
