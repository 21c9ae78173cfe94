"""Guidance: herd a follower robot into a cage."""
