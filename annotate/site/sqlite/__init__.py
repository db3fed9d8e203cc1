"""The SQLite database backend."""
