"""Running with nobody near."""
