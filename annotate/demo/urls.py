from django.urls import path

from annotate.demo import views

app_name = "demo"
urlpatterns = [path("demo/", views.create, name="create")]
