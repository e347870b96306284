"""Each port to the world outside, with the effects that reach it."""
