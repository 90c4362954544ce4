"""A linker's output as arrays: ids, scores, flags, and the layout of each linker."""
