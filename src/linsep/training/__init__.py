"""The epoch driver, and what it drives. Rows in memory, on disk and on a cluster all pass through it."""
