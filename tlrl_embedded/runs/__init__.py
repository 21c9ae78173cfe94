"""Trains and evaluates: settings, policies, the run's folder, checkpoints and workers."""
