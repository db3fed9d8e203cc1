from django.urls import include, path

from annotate.learning import views

app_name = "learning"
urlpatterns = [
    path(
        "studies/<slug:slug>/models/",
        include(
            [
                path("", views.models, name="models"),
                path("train/", views.train, name="train"),
                path("adopt/", views.adopt, name="adopt"),
                path("jobs/<int:pk>/cancel/", views.cancel_job, name="cancel"),
                path("<int:number>/current/", views.make_current, name="make_current"),
                path("<int:number>/download/", views.download, name="download"),
                path("<int:number>/trials/<int:pk>.jpg", views.trial_picture, name="picture"),
            ]
        ),
    )
]
