"""The front doors: `Pairs`, `Matches` and `Links`, with the review and saved matches."""
