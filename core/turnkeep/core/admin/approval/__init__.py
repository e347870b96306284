"""How a goal file, its exam and its limits become the approved goal."""
