"""From a table's columns to features: the survey that tells their kinds, the terms, and the plan."""
