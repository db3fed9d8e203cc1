"""Studies of drawn phantoms with simulated readers."""
