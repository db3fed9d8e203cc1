from django.urls import path, re_path

from annotate.api import views

app_name = "api"
urlpatterns = [
    path("account/tokens/", views.token_list, name="tokens"),
    path("account/tokens/<int:pk>/revoke/", views.revoke, name="revoke"),
    path("api/v1/schema/", views.schema, name="schema"),
    path("api/v1/docs/", views.docs, name="docs"),
    re_path("^api/", views.dispatch, name="dispatch"),
]
