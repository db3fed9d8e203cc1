from annotate.jobs.sweep import prune_jobs


def do_chores() -> None:
    prune_jobs()
