from django.urls import path

from annotate.pacs import views

app_name = "pacs"
urlpatterns = [
    path("pacs/", views.endpoints, name="endpoints"),
    path("pacs/new/", views.edit_endpoint, name="new_endpoint"),
    path("pacs/<int:pk>/", views.edit_endpoint, name="endpoint"),
    path("studies/<slug:slug>/cases/pacs/", views.search, name="search"),
    path("studies/<slug:slug>/cases/pacs/<int:pk>/pull/", views.transfer, {"pull": True}, "pull"),
    path("studies/<slug:slug>/cases/pacs/<int:pk>/send/", views.transfer, {"pull": False}, "send"),
]
