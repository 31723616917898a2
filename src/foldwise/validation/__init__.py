"""Folds, metrics, out-of-fold runs, penalty paths and blending."""
