"""Find the weights at which an objective is lowest. Weights are tables of planes × (features + 1)."""
