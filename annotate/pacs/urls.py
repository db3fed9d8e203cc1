from django.urls import URLPattern

app_name = "pacs"
urlpatterns: list[URLPattern] = []
