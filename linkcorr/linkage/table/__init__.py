"""From the probabilities of the pairs to the table of the true matches."""
