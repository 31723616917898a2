"""Files to typed tables, labels, ids, and the shape that an entry must have."""
