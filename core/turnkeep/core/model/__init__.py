"""The values, and the records that the ledger stores."""
