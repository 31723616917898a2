"""Boosted trees, a module a stage: binning, sampling, histograms, splits, growing, boosting."""
