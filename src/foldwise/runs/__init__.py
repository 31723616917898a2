"""What a run leaves behind: its outputs, its record and its saved model."""
