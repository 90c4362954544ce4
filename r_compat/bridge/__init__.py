"""The Python side of the R package in ``r_compat/rpackage``. It has no statistics of its own."""
