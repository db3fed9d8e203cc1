from annotate.accounts.sessions import SessionStore


def do_chores() -> None:
    SessionStore.clear_expired()
