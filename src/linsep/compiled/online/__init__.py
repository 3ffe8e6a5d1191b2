"""The online loop, and the parts that it combines: a rule, a strategy among classes, and an optimiser."""
