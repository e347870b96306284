"""The work of a turn under `run`: choosing a host, calling it and metering it."""
