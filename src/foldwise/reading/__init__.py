"""From a path to its rows, and from cells as people write them to numbers, dates and labels."""
