"""A finished run to JSON and HTML."""
