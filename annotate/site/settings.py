"""One settings module for both ways to run. docs/deployment.md lists the variables."""

from pathlib import Path

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from annotate.site.home import data_folder, stored_secret

django_stubs_ext.monkeypatch()
env = environ.Env()

HOME = data_folder()
# A wheel carries templates/ and frontend/ inside the package; a checkout has them beside it.
PACKAGE = Path(__file__).resolve().parents[1]
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

SECRET_KEY = env.str("FIDUCIAL_SECRET_KEY", "") or stored_secret(HOME / "secret_key")
# Keys the hashes that stand for patients. Losing it splits a patient's old and new films.
PSEUDONYM_KEY = env.str("FIDUCIAL_PSEUDONYM_KEY", "") or stored_secret(HOME / "pseudonym_key")
DEBUG = env.bool("FIDUCIAL_DEBUG", False)
ALLOWED_HOSTS = env.list("FIDUCIAL_ALLOWED_HOSTS", default=["localhost", "127.0.0.1", "[::1]"])
# The address that colleagues reach the site at; empty means that of the request in hand.
PUBLIC_URL = env.str("FIDUCIAL_PUBLIC_URL", "")

INSTALLED_APPS = [
    "annotate.site",
    "annotate.accounts",
    "annotate.jobs",
    "annotate.protocols",
    "annotate.studies",
    "annotate.cases",
    "annotate.rounds",
    "annotate.reading",
    "annotate.analysis",
    "annotate.learning",
    "annotate.exchange",
    "annotate.pacs",
    "annotate.demo",
    "annotate.api",
    "allauth",
    "allauth.account",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]

ROOT_URLCONF = "annotate.site.urls"
FORM_RENDERER = "annotate.site.forms.Renderer"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "fiducial.sqlite3",
    "CONN_MAX_AGE": None,
    "OPTIONS": {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    },
}
DATABASES = {"default": env.db() if "DATABASE_URL" in env else SQLITE}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = HOME / "files"
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "frontend"]
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:", "blob:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

CELERY_BROKER_URL = env.str("REDIS_URL", "filesystem://")
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "data_folder_in": HOME / "broker",
    "data_folder_out": HOME / "broker",
    "control_folder": HOME / "broker-control",
    "polling_interval": 0.05,
}
CELERY_TASK_IGNORE_RESULT = True
