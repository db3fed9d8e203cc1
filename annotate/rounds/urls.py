from django.urls import URLPattern, URLResolver, include, path

from annotate.rounds.views import concordance, films, planning, progress, review, screening

TILE = "tiles/<int:level>/<int:column>/<int:row>"

round_patterns = [
    path("", planning.round_list, name="list"),
    path("design/", planning.design, name="design"),
    path("new/", planning.new_round, name="new"),
    path("<int:pk>/", planning.edit_round, name="edit"),
    path("<int:pk>/act/", planning.act_on_round, name="act"),
    path("<int:pk>/feedback/", concordance.results, name="concordance"),
    path("<int:pk>/feedback/<uuid:token>/", concordance.case_feedback, name="feedback"),
    path(f"<int:pk>/feedback/<uuid:token>/{TILE}", concordance.tile, name="feedback_tile"),
    path("<int:pk>/admit/<int:reader>/", concordance.admit, name="admit"),
    path("screening/", screening.summary, name="screening"),
    path("screening/<int:pk>/", screening.screen, name="screen"),
    path("screening/find/", screening.find_exclusions, name="find_exclusions"),
    path("screening/exclude/", screening.exclude_proposed, name="exclude_proposed"),
]
study_patterns: list[URLPattern | URLResolver] = [
    path("rounds/", include(round_patterns)),
    path("progress/", progress.progress, name="progress"),
    path("progress/remind/", progress.remind, name="remind"),
    path("progress/reminders/", progress.set_reminders, name="set_reminders"),
    path("cases/<int:pk>/review/", review.review, name="review"),
    path(f"cases/<int:pk>/review/{TILE}", films.tile, name="tile"),
    path("cases/<int:pk>/review/<int:reading>/return/", review.send_back, name="return"),
    path("adjudication/", review.disputes, name="adjudication"),
    path("adjudication/next/", review.adjudicate, name="adjudicate_next"),
    path("adjudication/<int:pk>/", review.adjudicate, name="adjudicate"),
]

app_name = "rounds"
urlpatterns = [path("studies/<slug:slug>/", include(study_patterns))]
