"""What a report says about a run: comparisons, curves, drivers, data checks and extra fits."""
