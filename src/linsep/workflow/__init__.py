"""From a raw table to a model and an honest estimate of its accuracy."""
