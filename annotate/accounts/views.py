from allauth.account.decorators import reauthentication_required
from allauth.account.views import LoginView, PasswordResetView
from allauth.mfa.models import Authenticator
from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import BadRequest, PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from annotate.accounts.first import first_account_path, is_first_account_token
from annotate.accounts.forms import SignInForm, SignUpForm
from annotate.accounts.models import User
from annotate.accounts.recovery import password_reset_path, turn_off_two_factor
from annotate.accounts.signup import sign_in
from annotate.studies.creation import adopt_studies

login = LoginView.as_view(
    form_class=SignInForm, extra_context={"awaits_first_account": first_account_path}
)


@login_not_required
def forgotten_password(request: HttpRequest) -> HttpResponse:
    if settings.EMAIL_CONFIGURED:
        response: HttpResponse = PasswordResetView.as_view()(request)
        return response
    return render(request, "accounts/forgotten.html")


@login_not_required
@never_cache
def first_account(request: HttpRequest, token: str) -> HttpResponse:
    form = SignUpForm(request.POST or None)
    if not is_first_account_token(token):
        return render(request, "accounts/first.html", status=404)
    if not form.is_valid():
        return render(request, "accounts/first.html", {"form": form})
    form.instance.is_superuser = True
    with transaction.atomic():
        user = form.save()
        adopt_studies(user)
    sign_in(request, user)
    return redirect("/")


def account(request: HttpRequest) -> HttpResponse:
    context = {
        "two_factor": is_mfa_enabled(request.user),
        "email_configured": settings.EMAIL_CONFIGURED,
        "single_sign_on": bool(settings.OIDC_ISSUER),
    }
    return render(request, "accounts/account.html", context)


def people(request: HttpRequest) -> HttpResponse:
    _require_administrator(request)
    two_factor = Exists(Authenticator.objects.filter(user=OuterRef("pk")))
    users = User.objects.annotate(two_factor=two_factor).order_by("username")
    page = Paginator(users, 100).get_page(request.GET.get("page"))
    return render(request, "accounts/people.html", {"page": page})


@never_cache
@reauthentication_required  # type: ignore[untyped-decorator]
def person(request: HttpRequest, pk: int) -> HttpResponse:
    """What the administrator can do to someone else's account."""
    _require_administrator(request)
    user = get_object_or_404(User.objects.exclude(username=request.user.get_username()), pk=pk)
    link = None
    match request.POST.get("action"):
        case None:
            pass
        case "reset":
            path = password_reset_path(user)
            link = settings.PUBLIC_URL + path if settings.PUBLIC_URL else None
            link = link or request.build_absolute_uri(path)
        case "two-factor":
            turn_off_two_factor(user)
            messages.success(request, f"{user} can now sign in with their password alone.")
        case "suspend" | "restore" as action:
            user.is_active = action == "restore"
            user.save(update_fields=["is_active"])
        case "promote" | "demote" as action:
            user.is_superuser = action == "promote"
            user.save(update_fields=["is_superuser"])
        case _:
            raise BadRequest
    context = {"person": user, "link": link, "two_factor": is_mfa_enabled(user)}
    return render(request, "accounts/person.html", context)


def _require_administrator(request: HttpRequest) -> None:
    if not request.user.is_superuser:
        raise PermissionDenied("This page is for the site's administrators.")
