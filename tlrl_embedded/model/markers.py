"""Which colour goes where on the markers. The names are keys of the profile's `colours`."""

COLLAR = ("red", "yellow", "green", "blue")
"""Four equal quadrants, anticlockwise from above, the first starting at the follower's heading."""

POSTS = (
    ("magenta", "cyan"),
    ("magenta", "cyan", "magenta"),
    ("cyan", "magenta"),
)
"""The left, middle and right post as seen from inside the arena: bands of equal height, bottom first."""
