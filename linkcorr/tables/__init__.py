"""Contingency tables under exchangeable linkage errors. Equation numbers are Eikenhout's (2023)."""
