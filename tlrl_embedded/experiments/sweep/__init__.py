"""`tlrl sweep`: trains every combination of some settings on several seeds, and ranks them."""

MEASURES = {
    "success": "success over all episodes",
    "final": "success over the last tenth",
    "reward": "mean reward of an episode",
}
"""What a sweep can rank by."""
