"""Boards without hardware. They expose pins and bytes, and know nothing of a world."""
