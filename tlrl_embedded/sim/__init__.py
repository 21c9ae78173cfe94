"""Simulated worlds, devices and the renderer."""

PARTS = "wheel", "encoder", "ranges", "camera", "battery", "bridge"
"""Those of a simulated robot that can be made to fail."""
