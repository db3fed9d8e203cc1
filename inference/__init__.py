"""Models that suggest landmarks."""
