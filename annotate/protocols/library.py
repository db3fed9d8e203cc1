"""The protocols that a user can start from: built in, their own, and those of their studies."""

from django.db.models import QuerySet

from annotate.accounts.models import User
from annotate.protocols.models import SavedProtocol
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.protocols import BUILTIN_NAMES, Protocol, builtin_source, load_protocol

Choices = list[tuple[str, list[tuple[str, str]]]]


def protocol_choices(user: User) -> Choices:
    """Grouped choices for a form field. `chosen_protocol` resolves their keys."""
    builtin = [(name, load_protocol(builtin_source(name)).name) for name in BUILTIN_NAMES]
    saved = user.saved_protocols.order_by("name").values_list("pk", "name")
    studies = _studies(user).order_by("name").values_list("slug", "name")
    groups = [
        ("Built in", builtin),
        ("Your protocols", [(f"saved:{pk}", name) for pk, name in saved]),
        ("As in one of your studies", [(f"study:{slug}", name) for slug, name in studies]),
    ]
    return [(title, options) for title, options in groups if options]


def chosen_protocol(user: User, key: str) -> Protocol:
    """The protocol for a key of `protocol_choices`; a study's comes with its parameters."""
    match key.partition(":"):
        case name, "", _ if name in BUILTIN_NAMES:
            return load_protocol(builtin_source(name))
        case "saved", _, pk if pk.isdecimal() and len(pk) < 18:
            if saved := user.saved_protocols.filter(pk=pk).first():
                return load_protocol(saved.source)
        case "study", _, slug if slug.isprintable():
            if study := _studies(user).filter(slug=slug).first():
                return study.protocol
    raise InputError("There is no such protocol among yours.")


def save_protocol(
    *, owner: User, source: str, replacing: SavedProtocol | None = None
) -> SavedProtocol:
    saved = replacing or SavedProtocol(owner=owner)
    saved.name, saved.source = load_protocol(source).name, source
    saved.save()
    return saved


def _studies(user: User) -> QuerySet[Study]:
    return Study.objects.filter(members__user=user, members__removed_at=None)
