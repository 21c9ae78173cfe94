"""Approach: come up to a moving partner, and hold a set distance."""
