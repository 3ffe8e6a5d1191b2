"""One reader for each format, all of which yield `Table`s."""
