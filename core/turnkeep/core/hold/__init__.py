"""What holds work back: gates, waits, and the stalls that lead to them."""
