"""Table to matrix. Everything here is fitted on training rows only."""
