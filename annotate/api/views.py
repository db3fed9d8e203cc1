"""The way into the API, and the pages that go with it: a user's tokens, the schema and docs."""

from functools import cache

import orjson
from allauth.account.decorators import reauthentication_required
from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from annotate.api import tokens
from annotate.api.settings import URLCONF
from annotate.site.errors import error_page
from annotate.studies.access import signed_in
from annotate.studies.outcomes import refusal_shown_on


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=tokens.MAX_NAME_LENGTH, help_text="Which script or machine it is for."
    )
    days = forms.IntegerField(
        label="Days until it expires",
        required=False,
        initial=tokens.DEFAULT_DAYS,
        min_value=1,
        max_value=tokens.MAX_DAYS,
        help_text="Leave it empty for a token that lasts until you revoke it.",
    )


@never_cache
@reauthentication_required(allow_get=True)  # type: ignore[untyped-decorator]
@require_http_methods(["GET", "POST"])
def token_list(request: HttpRequest) -> HttpResponse:
    """A token outlasts the session and skips two-factor, so making one takes the password."""
    user, secret = signed_in(request), ""
    form = TokenForm(request.POST or None)
    if form.is_valid():
        with refusal_shown_on(form):
            _, secret = tokens.create_token(user=user, **form.cleaned_data)
            form = TokenForm()
    listed = user.api_tokens.order_by("-pk")
    context = {"form": form, "secret": secret, "tokens": listed, "now": timezone.now()}
    return TemplateResponse(request, "api/tokens.html", context)


@require_POST
def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(signed_in(request).api_tokens, pk=pk).delete()
    messages.success(request, "That token no longer works.")
    return redirect("api:tokens")


@login_not_required
@csrf_exempt
def schema(request: HttpRequest) -> HttpResponse:
    return HttpResponse(_schema(), "application/json")


@login_not_required
@require_safe
def docs(request: HttpRequest) -> HttpResponse:
    return TemplateResponse(request, "api/docs.html")


@login_not_required
@csrf_exempt
def dispatch(request: HttpRequest) -> HttpResponseBase:
    """The way into the API. A site that never uses it never spends the memory to load it."""
    try:
        request.resolver_match = match = resolve(request.path_info, URLCONF)
    except Resolver404:
        # No redirect to add a missing slash: a client would repeat its POST as a GET.
        return error_page(request, 404, "See /api/v1/docs/ for addresses, which end with a slash.")
    response: HttpResponseBase = match.func(request, **match.kwargs)
    return response


@cache
def _schema() -> bytes:
    from annotate.api.schema import Generator

    return orjson.dumps(Generator().get_schema(public=True))  # type: ignore[no-untyped-call]
