"""Measures a robot and fits its profile."""
