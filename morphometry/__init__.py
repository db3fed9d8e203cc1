"""Radiographs, landmarks, protocols and agreement statistics, in plain Python."""
