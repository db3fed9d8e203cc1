"""Background work. A job's row is the truth; a message only wakes a worker."""
