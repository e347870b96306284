"""Taking a turn back."""
