"""Which pairs are true: the graph, the fit with no labels, the review and the checks."""
