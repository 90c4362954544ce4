"""Measurements behind docs/performance.md and docs/accuracy.md. They are not part of the wheel."""
