from django.urls import include, path

APPS = [
    *("accounts", "studies", "protocols", "cases", "rounds", "reading"),
    *("analysis", "learning", "exchange", "jobs", "pacs", "demo"),
]

urlpatterns = [
    *(path("", include(f"annotate.{app}.urls")) for app in APPS),
    path("accounts/", include("allauth.urls")),
]
