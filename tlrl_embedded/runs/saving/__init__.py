"""A run's folder, and keeping it up to date."""
