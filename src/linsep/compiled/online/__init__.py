"""The online loop, and the parts that it combines: a rule, a contest among classes, and an optimiser."""
