"""A user's own task, eye or robot."""
