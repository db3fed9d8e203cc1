from django.urls import path

from annotate.accounts import first, views

app_name = "accounts"
urlpatterns = [
    path("account/", views.account, name="account"),
    path("account/people/", views.people, name="people"),
    path("account/people/<int:pk>/", views.person, name="person"),
    path(f"{first.PREFIX}/<str:token>/", views.first_account),
    # These two stand in front of django-allauth's own.
    path("accounts/login/", views.login),
    path("accounts/password/reset/", views.forgotten_password),
]
