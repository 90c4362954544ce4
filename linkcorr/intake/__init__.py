"""A linker's output as `Candidates`, and a review's `sheet`, as arrays of positions."""
