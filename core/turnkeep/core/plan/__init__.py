"""Plans that come from other tools, and how they become a goal."""
