"""A URLconf of its own, which `views.dispatch` loads when it is first asked."""

from django.urls import include, path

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

urlpatterns = [
    path("api/v1/", include([pattern for part in PARTS for pattern in part.routes.patterns()]))
]
