"""What is predicted and how it is scored: tasks, metrics, decisions and intervals."""
