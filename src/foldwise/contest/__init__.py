"""Which of a contest's files and columns plays which role, and what its entry looks like."""
