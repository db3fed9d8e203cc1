from django.urls import path

from annotate.analysis import views

app_name = "analysis"
urlpatterns = [
    path("studies/<slug:slug>/report/", views.report, name="report"),
    path("studies/<slug:slug>/report/<int:pk>/<path:name>", views.report_file, name="file"),
    path("agreement/", views.agreement, name="agreement"),
]
