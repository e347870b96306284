"""What is stored and how programs reach it: records, the store's port and its effects."""
