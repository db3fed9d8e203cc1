import base64
import hashlib
import hmac
import re
import time
from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.test import Client

from annotate.accounts.first import first_account_path
from annotate.accounts.forms import SignUpForm
from annotate.accounts.models import User
from annotate.accounts.recovery import password_reset_path
from annotate.api.tokens import create_token, use_token
from tests.factories import make_user

pytestmark = pytest.mark.django_db
PASSWORD = "tibial plateau 26"
NEW = {"password1": "another plateau 27", "password2": "another plateau 27"}


def sign_in(client, username="reader_a", password=PASSWORD):
    return client.post("/accounts/login/", {"login": username, "password": password})


def confirm_password(client):
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def authenticator_code(secret):
    """RFC 6238."""
    counter = int(time.time() // 30).to_bytes(8)
    digest = hmac.digest(base64.b32decode(secret), counter, hashlib.sha1)
    offset = digest[-1] & 15
    return f"{(int.from_bytes(digest[offset : offset + 4]) & 0x7FFFFFFF) % 10**6:06}"


def use_reset_link(link):
    visitor = Client()
    form = visitor.get(urlsplit(link).path, follow=True).request["PATH_INFO"]
    return visitor.post(form, NEW).status_code == 302


@pytest.fixture
def user():
    return make_user("reader_a", password=PASSWORD)


@pytest.fixture
def administrator():
    make_user("owner", password=PASSWORD, is_superuser=True)
    client = Client()
    sign_in(client, "owner")
    confirm_password(client)
    return client


def test_the_first_link_makes_one_administrator_who_adopts_the_studies(client, study):
    link = first_account_path()
    assert b"no owner yet" in client.get("/accounts/login/").content
    assert client.post(link, {"username": "owner", **NEW}).url == "/"
    assert is_signed_in(client)
    assert User.objects.get().is_superuser
    assert study.members.get(user__username="owner").is_manager
    assert Client().post(link, {"username": "second", **NEW}).status_code == 404
    assert first_account_path() is None


@pytest.mark.parametrize("path", ["/accounts/signup/", "/accounts/first/0123456789abcdef/"])
def test_there_is_no_other_way_to_an_account(client, path):
    client.post(path, {"username": "stranger", **NEW})
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("username", "password"), [("READER_A", PASSWORD), ("b", "password"), ("b", "short")]
)
def test_a_taken_name_or_a_weak_password_is_refused(user, username, password):
    form = SignUpForm({"username": username, "password1": password, "password2": password})
    assert len(form.errors) == 1


def test_guessing_a_password_locks_the_account_for_a_while(client, user):
    for _ in range(5):
        sign_in(client, password="wrong")
    assert b"Too many failed" in sign_in(client).content
    assert not is_signed_in(client)


def test_changing_the_password_ends_other_sessions(client, user):
    elsewhere = Client()
    sign_in(client, "Reader_A"), sign_in(elsewhere)
    client.post("/accounts/password/change/", {"oldpassword": PASSWORD, **NEW})
    assert is_signed_in(client)
    assert not is_signed_in(elsewhere)


def test_two_factor_asks_for_a_code_until_a_command_turns_it_off(client, user):
    sign_in(client)
    confirm_password(client)
    secret = client.get("/accounts/2fa/totp/activate/").context["form"].secret
    client.post("/accounts/2fa/totp/activate/", {"code": authenticator_code(secret)})

    phone = Client()
    challenge = sign_in(phone).url
    phone.post(challenge, {"code": "abcdef"})
    assert not is_signed_in(phone)
    phone.post(challenge, {"code": authenticator_code(secret)})
    assert is_signed_in(phone)

    call_command("reset_password", "reader_a", "--no-two-factor", stdout=StringIO())
    assert sign_in(Client()).url == "/"


def test_a_command_prints_a_reset_link_that_works_once(client, user):
    link = StringIO()
    call_command("reset_password", "reader_a", stdout=link)
    assert use_reset_link(link.getvalue().strip())
    assert not use_reset_link(link.getvalue().strip())
    sign_in(client, password=NEW["password1"])
    assert is_signed_in(client)
    with pytest.raises(CommandError, match="The users are: reader_a"):
        call_command("reset_password", "nobody")


def test_without_mail_the_forgotten_password_page_says_whom_to_ask(client):
    assert b"fiducial reset_password" in client.get("/accounts/password/reset/").content


def test_with_mail_a_reset_link_is_sent(client, settings, mailoutbox):
    settings.EMAIL_CONFIGURED = True
    same = {"password1": PASSWORD, "password2": PASSWORD}
    SignUpForm({"username": "reader_a", "email": "a@example.org", **same}).save()
    for address in ("a@example.org", "stranger@example.org"):
        client.post("/accounts/password/reset/", {"email": address})
    [mail] = mailoutbox
    assert use_reset_link(re.search(r"http\S+/key/\S+", mail.body)[0])


def test_an_administrator_resets_passwords_and_suspends_accounts(client, user, administrator):
    page = f"/account/people/{user.pk}/"
    assert page.encode() in administrator.get("/account/people/").content
    assert use_reset_link(administrator.post(page, {"action": "reset"}).context["link"])
    sign_in(client, password=NEW["password1"])
    assert is_signed_in(client)
    administrator.post(page, {"action": "suspend"})
    assert not is_signed_in(client)


def test_nobody_else_manages_people_and_nobody_suspends_themselves(client, user, administrator):
    page = f"/account/people/{User.objects.get(username='owner').pk}/"
    sign_in(client)
    confirm_password(client)
    assert client.get("/account/people/").status_code == 403
    assert client.post(page, {"action": "reset"}).status_code == 403
    assert administrator.post(page, {"action": "suspend"}).status_code == 404


def test_changing_the_password_revokes_ones_own_tokens_and_says_so(client, user):
    _, own = create_token(user=user, name="Laptop")
    _, other = create_token(user=make_user(), name="Laptop")
    sign_in(client)
    change = {"oldpassword": PASSWORD, **NEW}
    assert "were revoked" in client.post("/accounts/password/change/", change, follow=True).text
    assert not use_token(own)
    assert use_token(other)


def test_a_reset_revokes_tokens_once_its_link_is_used(user):
    _, secret = create_token(user=user, name="Laptop")
    link = password_reset_path(user)
    assert use_token(secret)
    assert use_reset_link(link)
    assert not use_token(secret)


def test_a_borrowed_browser_cannot_add_an_address_for_reset_links(client, user):
    sign_in(client)
    asked = client.post("/accounts/email/", {"action_add": "", "email": "b@example.org"})
    assert not user.emailaddress_set.exists()
    client.post(asked.url, {"password": PASSWORD})
    assert user.emailaddress_set.get().email == "b@example.org"


def test_one_who_has_no_password_is_not_asked_for_it(client):
    client.force_login(make_user())
    assert client.get("/accounts/2fa/totp/activate/").status_code == 200
