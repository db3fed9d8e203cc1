"""Consensus, reliability and agreement statistics, and their figures.

Import from the modules. `consensus`, `median` and `sample_size` need only NumPy; the others load
SciPy, pandas or matplotlib.
"""
