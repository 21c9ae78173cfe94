"""Curves and animations."""
