"""`tlrl sweep`: trains every combination of some settings on several seeds, and ranks them."""
