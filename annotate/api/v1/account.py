"""Whom a token stands for. Tokens are made on a page, so that a stolen one cannot make more."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.models import Token
from annotate.api.pagination import Paging
from annotate.api.routing import Routes
from annotate.api.shapes import Shape

routes = Routes("Account")


class Account(Shape):
    username = s.CharField()
    is_administrator = s.BooleanField(source="is_superuser")


class ListedToken(s.ModelSerializer[Token]):
    class Meta:
        model = Token
        fields = ["id", "name", "created_at", "expires_at", "used_at"]


@routes.get("account/", reply=Account)
def get_account(user: User) -> User:
    """The user whose token this is."""
    return user


@routes.get("account/tokens/", query=Paging, reply=ListedToken)
def list_tokens(user: User) -> QuerySet[Token]:
    """Your tokens, without their secrets."""
    return user.api_tokens.all()


@routes.delete("account/tokens/<int:pk>/")
def revoke_token(user: User, pk: int) -> None:
    """Revoke one of your tokens."""
    get_object_or_404(user.api_tokens, pk=pk).delete()
