"""Records robot runs to MCAP, replays them, and learns from them."""
