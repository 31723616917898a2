"""Folds, the line-up of models, their jobs, the search and the blend."""
