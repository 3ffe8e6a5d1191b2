"""Sizes past which input is refused, each well above real use."""

MAX_COLUMNS = 100_000
MAX_LINE_BYTES = 2**24
MAX_CATEGORIES = 50_000
MAX_CLASSES = 2_000
