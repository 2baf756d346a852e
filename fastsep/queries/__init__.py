"""What each query means, one question at a time and by name."""
