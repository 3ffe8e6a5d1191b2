"""Ways to see a model and its learning: plots, the report and the playground."""
