"""Each kind of task as an Environment."""
