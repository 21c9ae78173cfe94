"""Capture: the two-layer paper's small task, with no robot."""
