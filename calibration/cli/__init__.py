"""The `tlrl-calibrate` command. All prompts are here."""
