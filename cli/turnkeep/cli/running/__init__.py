"""What `run` needs of its process: signals, workers and a display."""
