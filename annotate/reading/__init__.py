"""The reading room and what readers submit from it."""
