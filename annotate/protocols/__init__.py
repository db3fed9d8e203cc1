"""Stored protocols, their editor, and quick measure."""
