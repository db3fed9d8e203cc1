"""The Django project: thin apps over `morphometry` and `inference`."""
