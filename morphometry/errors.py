"""The one exception that is shown to users."""


class InputError(ValueError):
    """Something a user gave cannot be used.

    The message names the cause, and the file and row where there is one. Pages, the API and
    commands show it as it is, so it never holds a patient's identifier.
    """
