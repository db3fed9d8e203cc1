from django.urls import include, path

APPS = [
    *("accounts", "studies", "protocols", "cases", "rounds", "reading"),
    *("analysis", "learning", "exchange", "jobs", "pacs", "demo", "api"),
]

urlpatterns = [
    *(path("", include(f"annotate.{app}.urls")) for app in APPS),
    path("accounts/", include("allauth.urls")),
]

handler400 = "annotate.site.errors.bad_request"
handler403 = "annotate.site.errors.forbidden"
handler404 = "annotate.site.errors.not_found"
handler500 = "annotate.site.errors.server_error"
