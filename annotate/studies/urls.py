from django.urls import include, path

from annotate.studies.views import home, people, records

study_patterns = [
    path("", home.overview, name="overview"),
    path("unblind/", home.unblind, name="unblind"),
    path("team/", people.team, name="team"),
    path("team/<int:pk>/", people.colleague, name="member"),
    path("team/<int:pk>/remove/", people.remove, name="remove_member"),
    path("team/invitations/<int:pk>/withdraw/", people.withdraw, name="withdraw_invitation"),
    path("audit/", records.audit_log, name="audit"),
    path("settings/", records.settings_page, name="settings"),
    path("settings/lock/", records.lock, name="lock"),
    path("settings/unlock/", records.unlock, name="unlock"),
    path("settings/erase/", records.erase_study, name="erase"),
    path("cases/<int:pk>/erase/", records.erase_patient, name="erase_patient"),
]

app_name = "studies"
urlpatterns = [
    path("", home.study_list, name="list"),
    path("studies/new/", home.new_study, name="new"),
    path("studies/<slug:slug>/", include(study_patterns)),
    path("join/<str:secret>/", people.invitation, name="invitation"),
]
