from django.contrib.auth.models import AbstractUser


class User(AbstractUser):
    """Someone who can sign in. A superuser administers the site, not other people's studies."""
