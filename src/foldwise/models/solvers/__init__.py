"""Ways to minimise an objective: mini-batch descent, and L-BFGS with its preconditioner."""
