"""Learners, method presets, the ego-motion predictor and policy files."""
