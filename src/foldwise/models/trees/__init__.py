"""Boosted trees (boosting.py) and forests (forest.py), and a module for each of their stages.

Both: binning before a fit, and an ensemble after it.
Boosting: rounds of sampling, growing (from histograms and splits) and leaves.
Forests: deep_trees, and the calibration of their votes.
"""
