from django.urls import path

from annotate.protocols.views import library, quick, study

app_name = "protocols"
FILM = "measure/films/<uuid:token>/"
urlpatterns = [
    path("protocols/", library.index, name="list"),
    path("protocols/new/", library.edit, name="new"),
    path("protocols/<int:pk>/", library.edit, name="edit"),
    path("protocols/<int:pk>/delete/", library.delete, name="delete"),
    path("protocols/file/", library.file, name="file"),
    path("protocols/check/", library.check, name="check"),
    path("studies/<slug:slug>/protocol/", study.detail, name="study"),
    path("studies/<slug:slug>/protocol/edit/", study.edit, name="study_edit"),
    path("studies/<slug:slug>/protocol/versions/<int:number>/", study.file, name="study_file"),
    path("measure/", quick.page, name="quick"),
    path("measure/protocol/", quick.choose, name="choose"),
    path("measure/films/", quick.upload, name="upload"),
    path("measure/sample/", quick.sample, name="sample"),
    path(FILM, quick.reopen, name="film"),
    path(f"{FILM}discard/", quick.discard, name="discard"),
    path(f"{FILM}tiles/<int:level>/<int:column>/<int:row>", quick.tile, name="tile"),
    path(f"{FILM}values/", quick.measure, name="values"),
    path(f"{FILM}suggestions/", quick.suggest, name="suggest"),
    path(f"{FILM}suggestions/<int:pk>/", quick.suggestion, name="suggestion"),
    path(f"{FILM}plan/", quick.plan, name="plan"),
]
