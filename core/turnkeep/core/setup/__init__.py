"""Fitting turnkeep into a project's Codex or Claude Code, and taking it out again.

- `installation`: what is to be installed, and the commands that it is made of.
- `change`: the programs `preview` and `apply`.
- `health`: the program `examine`, which says why a host skips the hooks.
- `port`: the effects that only these programs need.
- `hosts`: what differs between the hosts.
- `json_settings`, `codex_config`, `instructions`: the edit of each kind of file, text to text.
- `editing`, `files`: what those edits share.
"""
