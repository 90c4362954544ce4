"""Simulation studies. The designs of the two papers are their presets."""
