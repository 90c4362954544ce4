"""From candidate pairs to the probability that each is a true match."""
