"""Where ledgers and captures are kept."""
