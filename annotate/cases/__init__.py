"""Images with their calibration, patient key and metadata."""
