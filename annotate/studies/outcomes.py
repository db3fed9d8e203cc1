"""How a page tells what came of a change."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest

from morphometry.errors import InputError


@contextmanager
def announced(request: HttpRequest, success: str = "") -> Iterator[None]:
    """Show `success` on the next page, or why the change was refused."""
    try:
        yield
    except InputError as error:
        messages.error(request, str(error))
    else:
        messages.success(request, success)


@contextmanager
def refusal_shown_on(form: BaseForm) -> Iterator[None]:
    """Put a refusal above the form, so that what was typed is not lost."""
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))
