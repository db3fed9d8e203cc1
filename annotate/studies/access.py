"""The one place that decides who gets into a study."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate

from django.contrib.auth.models import AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache

from annotate.accounts.models import User
from annotate.site.prepared import Parameter, prepared
from annotate.studies.blinding import is_blinded, note_results_seen
from annotate.studies.models import Member, Role, Study
from morphometry.errors import InputError

View = Callable[..., HttpResponseBase]
StudyView = Callable[Concatenate[HttpRequest, Member, ...], HttpResponseBase]


def signed_in(request: HttpRequest) -> User:
    """The user who asks. The middleware has sent everyone else to the sign-in page."""
    assert isinstance(request.user, User)
    return request.user


def member_or_404(user: User | AnonymousUser, slug: str, *roles: Role) -> Member:
    """The user's place in a study: 404 for an outsider, 403 for a member with none of `roles`."""
    member = _membership.first(user.pk, slug)
    if member is None:
        raise Http404
    if roles and not set(roles) & set(member.roles):
        raise PermissionDenied(f"This needs the role of {' or '.join(roles)} in the study.")
    return member


@prepared
def _membership(user: Parameter, slug: Parameter) -> QuerySet[Member]:
    members = Member.objects.present().filter(study__slug=slug, user=user)
    return members.select_related("study__protocol_version")


def study_view(*roles: Role) -> Callable[[StudyView], View]:
    """Turn a view's `slug` into the member who asks, and give its template `member` and `study`."""

    def decorate(view: StudyView) -> View:
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            member = member_or_404(request.user, slug, *roles)
            response = view(request, member, **kwargs)
            if isinstance(response, TemplateResponse):
                context = response.context_data or {}
                response.context_data = {"member": member, "study": member.study, **context}
            return response

        return checked

    return decorate


def results_view(*roles: Role, noted: bool = True) -> Callable[[StudyView], View]:
    """A `study_view` of results: hidden from a member who still reads blind, and never cached.

    A page that does not always hold results is not `noted`, and calls `note_results_seen` itself.
    """

    def decorate(view: StudyView) -> View:
        @wraps(view)
        def unless_blinded(request: HttpRequest, member: Member, **kwargs: Any) -> HttpResponseBase:
            if is_blinded(member):
                return blinded_page(request)
            response = view(request, member, **kwargs)
            if noted:
                note_results_seen(member)
            return response

        return never_cache(study_view(*roles)(unless_blinded))

    return decorate


def blinded_page(request: HttpRequest) -> TemplateResponse:
    return TemplateResponse(request, "studies/blinded.html", status=403)


def find_study(name: str) -> Study:
    """The study that a command names. Whoever can run commands holds the data folder anyway."""
    studies = Study.objects.select_related("protocol_version")
    if study := studies.filter(slug=name).first():
        return study
    named = list(studies.filter(name=name))
    if len(named) == 1:
        return named[0]
    slugs = ", ".join(study.slug for study in named or Study.objects.order_by("slug"))
    if named:
        raise InputError(f"Several studies are named {name!r}. Use one of: {slugs}.")
    raise InputError(f"There is no study {name!r}. The studies are: {slugs or 'none yet'}.")
