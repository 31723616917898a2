"""What columns mean: their kinds, what dates and text give, and the typed table."""
