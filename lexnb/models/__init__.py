"""Loading, batching, training and scoring: the only layer that imports torch."""
