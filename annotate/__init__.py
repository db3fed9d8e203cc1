"""The Django project: thin apps over `morphometry` and `inference`."""

__version__ = "0.2.0"
