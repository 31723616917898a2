"""Checking, scoring, ranking and uploading entries. Only this package reads test answers."""
