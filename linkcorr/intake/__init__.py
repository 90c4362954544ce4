"""A linker's output as `Candidates`: its `ids`, `verdicts`, `flags` and `comparisons`."""
