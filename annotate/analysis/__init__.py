"""What derives from readings: measurements, consensus and reports."""
