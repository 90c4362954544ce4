"""Checks, limits, safe text and output, the plot style and R's random stream."""
