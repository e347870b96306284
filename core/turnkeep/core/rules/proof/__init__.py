"""What a check shows, and what it rests on."""
