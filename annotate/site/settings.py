"""One settings module for both ways to run. docs/deployment.md lists the variables."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from annotate.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from annotate.site import services
from annotate.site.home import data_folder, stored_secret
from annotate.site.static import folder_version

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

# The address that colleagues reach the site at; empty means that of the request in hand.
PUBLIC_URL = env.str("FIDUCIAL_PUBLIC_URL", "").rstrip("/")
LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = [*LOOPBACK_HOSTS, *env.list("FIDUCIAL_ALLOWED_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(services.public_host(PUBLIC_URL))
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
CSRF_FAILURE_VIEW = "annotate.site.errors.csrf_failure"

# How many proxies stand in front. Forwarding headers are believed only if there are any.
ALLAUTH_TRUSTED_PROXY_COUNT = env.int("FIDUCIAL_PROXIES", 0)
if ALLAUTH_TRUSTED_PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
# Extending HSTS to subdomains and to browsers' preload lists is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
if not PUBLIC_URL and set(ALLOWED_HOSTS) == set(LOOPBACK_HOSTS):
    # These ask for HTTPS, and nothing leaves this machine.
    SILENCED_SYSTEM_CHECKS += ["security.W004", "security.W008", "security.W012", "security.W016"]

MAX_UPLOAD_BYTES = env.int("FIDUCIAL_MAX_UPLOAD_MB", 8192) * 2**20
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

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
    "allauth.mfa",
    "allauth.socialaccount",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
]

MIDDLEWARE = [
    "annotate.site.middleware.health_check",
    "django.middleware.security.SecurityMiddleware",
    "annotate.site.middleware.CompressText",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "annotate.site.middleware.LimitUploads",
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

DATABASES = {"default": services.database(env.str("DATABASE_URL", ""), HOME)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BROKER_URL = env.str("REDIS_URL", "") or "filesystem://localhost"
# For the rate limits, which must hold across processes and while Redis is down.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "site_cache",
        "OPTIONS": {"MAX_ENTRIES": 20_000},
    }
}

MEDIA_ROOT = HOME / "files"
STORAGES = {
    "default": services.storage(env.str("STORAGE_URL", "")),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
STATICFILES_DIRS = [ASSETS / "frontend"]
STATIC_URL = f"/static/{folder_version(ASSETS / 'frontend')}/"
WHITENOISE_USE_FINDERS = True
# Libraries' files are not part of that version, so they are not kept for good.
WHITENOISE_IMMUTABLE_FILE_TEST = r"(?!)" if DEBUG else r"^(?!.*/(drf_|account/|mfa/))"

# A local folder that stands in for the download of pretrained weights.
PRETRAINED_WEIGHTS = Path(folder) if (folder := env.str("FIDUCIAL_WEIGHTS", "")) else None
TRAINING_EFFORT = env.float("FIDUCIAL_TRAINING_EFFORT", 1.0)

EMAIL_CONFIGURED = bool(env.str("EMAIL_URL", ""))
vars().update(env.email_url_config(env.str("EMAIL_URL", "") or "dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("FIDUCIAL_EMAIL_FROM", "") or (
    f"fiducial@{urlsplit(PUBLIC_URL).hostname or 'localhost'}"
)

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["annotate.accounts.backends.Backend"]
SESSION_ENGINE = "annotate.accounts.sessions"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "annotate.accounts.adapters.AccountAdapter"
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Fiducial] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_LOGOUT_REDIRECT_URL = LOGIN_URL
ACCOUNT_RATE_LIMITS = {"invitation": "60/m/ip", "login": "60/m/ip"}
ACCOUNT_SESSION_REMEMBER = True
# Nobody signs in by e-mail address, so claiming someone else's address locks nobody out.
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_ISSUER = "Fiducial"
MFA_TOTP_TOLERANCE = 1
SOCIALACCOUNT_ADAPTER = "annotate.accounts.adapters.ProviderAdapter"

CONTENT_SECURITY_POLICY: dict[str, Any] = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:", "blob:"],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

if OIDC_ISSUER := env.str("FIDUCIAL_OIDC_ISSUER", ""):
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "OAUTH_PKCE_ENABLED": True,
            "APPS": [
                {
                    "provider_id": "institution",
                    "name": env.str("FIDUCIAL_OIDC_NAME", "") or "your institution",
                    "client_id": env.str("FIDUCIAL_OIDC_CLIENT_ID"),
                    "secret": env.str("FIDUCIAL_OIDC_CLIENT_SECRET"),
                    "settings": {"server_url": OIDC_ISSUER},
                }
            ],
        }
    }
    # Browsers hold each redirect after a form to this, and providers pass through several hosts.
    CONTENT_SECURITY_POLICY["DIRECTIVES"]["form-action"].append("https:")

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "log": {
            "class": "logging.Formatter" if DEBUG else "annotate.site.logs.DiscreetFormatter",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "log"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # These quote the values of DICOM elements and the addresses of queries.
        **{
            name: {"level": "CRITICAL"}
            for name in ("dicomweb_client", "highdicom", "pydicom", "pynetdicom", "urllib3")
        },
    },
}
