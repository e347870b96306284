"""What is printed for people and models."""
