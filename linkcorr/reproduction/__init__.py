"""The published studies, their comparison with print, their figures and the notebook runner."""
