"""A seeded simulator: the real core programs, interleaved at every effect, under an auditor."""
