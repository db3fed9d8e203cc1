from annotate.jobs.sweep import prune_jobs


def upkeep() -> None:
    prune_jobs()
