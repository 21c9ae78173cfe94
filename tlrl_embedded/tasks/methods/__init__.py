"""The methods that need a robot, each with the adapter through which it meets a task."""
