"""Linkage error rates without labels. Equation numbers are Dasylva and Goussanou's (2020)."""
