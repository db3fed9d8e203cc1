from django.urls import include, path, re_path

from annotate.api import views
from annotate.api.v1 import (
    account,
    cases,
    exports,
    imports,
    jobs,
    learning,
    measuring,
    pacs,
    protocols,
    reading,
    reports,
    results,
    rounds,
    screening,
    studies,
    team,
)

PARTS = [
    *(account, studies, team, protocols, measuring, cases, screening, rounds),
    *(reading, results, reports, learning, imports, exports, pacs, jobs),
]

app_name = "api"
urlpatterns = [
    path("account/tokens/", views.token_list, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", views.revoke, name="revoke"),
    path("api/v1/schema/", views.schema, name="schema"),
    path("api/v1/docs/", views.docs, name="docs"),
    path("api/v1/", include([pattern for part in PARTS for pattern in part.routes.patterns()])),
    re_path("^api/", views.unknown, name="unknown"),
]
