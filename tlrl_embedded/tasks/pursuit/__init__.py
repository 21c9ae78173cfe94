"""Pursuit: a team of hunters on a grid surrounds the safe target."""
