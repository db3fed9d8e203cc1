from django.urls import path

from annotate.jobs import views

app_name = "jobs"
urlpatterns = [path("jobs/<int:pk>/", views.status, name="status")]
