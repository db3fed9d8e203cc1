from django.conf import settings


def do_chores() -> None:
    if settings.EMAIL_CONFIGURED:
        # Imported here, so that a site without e-mail stays small while idle.
        from annotate.rounds.reminders import remind_idle_readers

        remind_idle_readers()
