from django.urls import URLPattern, URLResolver, include, path

from annotate.reading import endpoints, example, script, views

TILE = "tiles/<int:level>/<int:column>/<int:row>"

assignment_patterns = [
    path("", views.assignment, name="assignment"),
    path(TILE, views.tile, name="tile"),
    path("open", endpoints.opened, name="open"),
    path("draft", endpoints.draft, name="draft"),
    path("evaluate", endpoints.evaluation, name="evaluate"),
    path("submit", endpoints.submit, name="submit"),
    path("skip", endpoints.skip, name="skip"),
]
study_patterns: list[URLPattern | URLResolver] = [
    path("", views.room, name="room"),
    path("next", endpoints.next_to_read, name="next"),
    path("<uuid:token>/", include(assignment_patterns)),
    path("next-to-adjudicate", endpoints.next_to_adjudicate, name="next_to_adjudicate"),
    path("history/", views.history, name="history"),
    path("example/", example.page, name="example"),
    path(f"example/<int:pk>/{TILE}", example.tile, name="example_tile"),
]

app_name = "reading"
urlpatterns = [
    path("studies/<slug:slug>/read/", include(study_patterns)),
    path("room.js", script.script, name="script"),
]
