"""Arrays in, probabilities out: losses, solvers and one module a model."""
