"""Terms that let a single hyperplane bend: curves, pairs and products."""
