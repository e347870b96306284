"""The goal file: reading, writing, comparing and signing it."""
