"""What a policy has learned, as attention maps or as rules."""
