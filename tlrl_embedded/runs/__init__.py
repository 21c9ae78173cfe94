"""Assembles a backend, and trains or evaluates on it."""
