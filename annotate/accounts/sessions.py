"""Django's database sessions, with the query that every request makes compiled once."""

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotate.site.prepared import Parameter, prepared


@prepared
def _session_data(key: Parameter, now: Parameter) -> QuerySet[Session, str]:
    live = Session.objects.filter(session_key=key, expire_date__gt=now)
    return live.values_list("session_data", flat=True)


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, object]:
        data = _session_data.first(self.session_key, timezone.now())
        return self.decode(data) if data else super().load()
