from typing import Any

from allauth.account.forms import LoginForm
from allauth.account.models import EmailAddress
from django import forms
from django.conf import settings
from django.contrib.auth.forms import UserCreationForm
from django.db import transaction

from annotate.accounts.models import User


class SignInForm(LoginForm):  # type: ignore[misc]
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].widget.attrs.update(autofocus=True, placeholder="")
        self.fields["password"].widget.attrs.update(placeholder="")
        # Its link would take the Tab between the two fields.
        self.fields["password"].help_text = ""


class SignUpForm(UserCreationForm[User]):
    """A new account. Show it only to the holder of a valid link."""

    email = forms.EmailField(
        label="E-mail address",
        required=False,
        help_text="Optional. For reminders and for resetting a forgotten password.",
    )

    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {"username": "Letters, digits and . _ - @ +, without spaces."}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."
        self.fields["password2"].label, self.fields["password2"].help_text = "Password again", ""
        if not settings.EMAIL_CONFIGURED:
            del self.fields["email"]

    @transaction.atomic
    def save(self, commit: bool = True) -> User:
        user = super().save()
        if user.email:
            EmailAddress.objects.create(user=user, email=user.email.lower(), primary=True)
        return user
