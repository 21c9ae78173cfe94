"""Cameras, and the pipeline from a frame to a Sighting."""
