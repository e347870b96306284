"""The ways in, and the one place that wires adapters to an interpreter."""
