"""An episode's random numbers come from its stream, seed and number. No two uses share a stream."""

TRAINING_STREAM = 0
EVALUATION_STREAM = 1
"""Whatever the seed, a policy is judged on episodes that it has not met."""
FITTING_STREAM = 2
"""The episodes that rules are fitted to."""
CHOOSING_STREAM = 3
"""Those that choose among lists of rules."""
DRIVING_STREAM = 4
