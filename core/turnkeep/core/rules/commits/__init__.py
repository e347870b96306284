"""What is committed, in which order, and what a repository must be like."""
