"""Other tools, given the workload and their best case."""
