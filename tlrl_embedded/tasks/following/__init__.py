"""Following: stay near a partner who walks through a room."""
