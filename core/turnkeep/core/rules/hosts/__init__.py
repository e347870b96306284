"""What a host may do, what it reports, and what follows when it fails."""
