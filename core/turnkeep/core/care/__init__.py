"""Looking after a ledger: moving a goal out and in again, and clearing old files away."""
