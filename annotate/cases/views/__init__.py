"""A manager's pages. Names of cases and of files are shown to nobody else."""
