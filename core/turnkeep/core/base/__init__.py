"""Programs, problems, commands, JSON, text and time: what every other layer is written with."""
