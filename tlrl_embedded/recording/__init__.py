"""Records robot runs to MCAP, replays them, and learns from them."""

RECORDING_MB = 4000
"""The default budget of a folder of recordings."""
