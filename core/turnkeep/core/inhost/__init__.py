"""Working inside a host's own interface, where the agent calls turnkeep and hooks watch over it.

- `engagement`: which conversations are at work on a goal.
- `usage`: metering them from the host's transcript.
- `stopping`: whether one of them may stop.
"""
