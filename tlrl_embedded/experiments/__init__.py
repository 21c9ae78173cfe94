"""Sweeps, the papers' reproductions, and explanations of a policy."""
