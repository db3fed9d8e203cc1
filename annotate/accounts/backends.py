"""django-allauth's backend, with the query that every request makes compiled once."""

from allauth.account.auth_backends import AuthenticationBackend
from django.db.models import QuerySet

from annotate.accounts.models import User
from annotate.site.prepared import Parameter, prepared


@prepared
def _active_user(pk: Parameter) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


class Backend(AuthenticationBackend):  # type: ignore[misc]
    def get_user(self, user_id: int) -> User | None:
        return _active_user.first(user_id)
