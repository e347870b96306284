"""The rules and the programs. Nothing here performs I/O, or reads a clock or the environment.

A program is a generator that yields effects and returns a `Result` (see `program`). The public
names are `turnkeep.testing`'s; everything in this layer may change between releases.
"""
