"""Estimates with their uncertainty, what is derived from them, and their display."""
