"""Simulated worlds, devices and the renderer."""
