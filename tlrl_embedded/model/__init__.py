"""Value types, protocols and the robot profile: the words that every other part speaks."""
