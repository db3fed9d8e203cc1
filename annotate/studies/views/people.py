"""The team, and joining it."""

from urllib.parse import urlsplit

from allauth.core.ratelimit import consume_or_429
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from annotate.accounts.forms import SignUpForm
from annotate.accounts.signup import mark_invited, sign_in
from annotate.studies import invitations
from annotate.studies.access import signed_in, study_view
from annotate.studies.forms import InvitationForm, MemberForm
from annotate.studies.models import Invitation, Member, Role
from annotate.studies.outcomes import announced, refusal_shown_on
from annotate.studies.team import change_member, remove_member


@never_cache
@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def team(request: HttpRequest, member: Member) -> HttpResponse:
    study, link = member.study, ""
    initial = {"member": request.GET.get("member")}
    form = InvitationForm(request.POST or None, initial=initial, study=study)
    if form.is_valid():
        with refusal_shown_on(form):
            _, secret = invitations.invite(study=study, actor=member, **form.cleaned_data)
            link = invitations.link(request, secret)
    context = {
        "form": form,
        # A redirect would have to keep the secret somewhere, so the link is in this reply.
        "link": link,
        "link_is_local": urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1"),
        "members": study.members.select_related("user").order_by("removed_at", "name"),
        "invitations": study.invitations.usable().select_related("member").order_by("-pk"),
    }
    return TemplateResponse(request, "studies/team.html", context)


@study_view(Role.MANAGER)
@require_http_methods(["GET", "POST"])
def colleague(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    person = get_object_or_404(member.study.members, pk=pk, removed_at=None)
    form = MemberForm(request.POST or None, initial={"name": person.name, "roles": person.roles})
    if form.is_valid():
        with refusal_shown_on(form):
            change_member(member=person, actor=member, **form.cleaned_data)
            messages.success(request, f"Saved {person}.")
            if person == member and not person.is_manager:
                return redirect(member.study)
            return redirect("studies:team", member.study.slug)
    return TemplateResponse(request, "studies/member.html", {"form": form, "person": person})


@study_view(Role.MANAGER)
@require_POST
def remove(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    person = get_object_or_404(member.study.members, pk=pk, removed_at=None)
    with announced(request, f"Removed {person}. Their readings stay in the study."):
        remove_member(member=person, actor=member)
    if person == member and person.removed_at:
        return redirect("studies:list")
    return redirect("studies:team", member.study.slug)


@study_view(Role.MANAGER)
@require_POST
def withdraw(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    invitation = get_object_or_404(member.study.invitations, pk=pk)
    with announced(request, "That link no longer works."):
        invitations.withdraw_invitation(invitation=invitation, actor=member)
    return redirect("studies:team", member.study.slug)


@never_cache
@login_not_required
@require_http_methods(["GET", "POST"])
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = invitations.find_invitation(secret)
    if request.method == "POST" and (refusal := consume_or_429(request, action="invitation")):
        return refusal  # type: ignore[no-any-return]
    if found is None:
        return TemplateResponse(request, "studies/invitation_expired.html", status=404)
    if not request.user.is_authenticated:
        return _sign_up(request, found)
    if request.method == "POST":
        with announced(request):
            member = invitations.accept_invitation(invitation=found, user=signed_in(request))
            return redirect(member.study)
    return TemplateResponse(request, "studies/invitation.html", {"invitation": found})


def _sign_up(request: HttpRequest, found: Invitation) -> HttpResponse:
    mark_invited(request, found)
    form = SignUpForm(request.POST or None)
    if form.is_valid():
        with refusal_shown_on(form):
            # One transaction, so that losing the last place to someone else leaves no account.
            with transaction.atomic():
                user = form.save()
                invitations.accept_invitation(invitation=found, user=user)
            sign_in(request, user)
            return redirect(found.study)
    return TemplateResponse(request, "studies/invitation.html", {"invitation": found, "form": form})
