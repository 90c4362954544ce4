"""`LinkedData`: its weights, its draws, and a file for each kind of estimate."""
