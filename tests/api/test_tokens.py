import io
import re
from datetime import timedelta
from types import SimpleNamespace

from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotate.api import throttling
from annotate.api.models import Token
from tests.api.calling import Caller, ok, refusal

ME = "/api/v1/account/"


def ask_with(secret):
    return Client().get(ME, headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_stored_hashed_and_revocable(manager, client_of):
    browser, page = client_of(manager), reverse("api:tokens")
    assert page in browser.get(reverse("accounts:account")).text

    made = browser.post(page, {"name": "Laptop", "days": 30})
    [secret] = re.findall(r"fid_[\w-]{43}", made.text)
    assert "no-store" in made["Cache-Control"]
    assert secret[4:] not in str(Token.objects.values().get()) + browser.get(page).text
    assert ok(ask_with(secret))["username"] == manager.user.username
    assert Token.objects.get().used_at

    browser.post(reverse("api:revoke", args=[Token.objects.get().pk]))
    assert refusal(ask_with(secret)) == (401, "unauthenticated")


def test_making_a_token_takes_the_password(manager, client_of):
    manager.user.set_password("a long enough password")
    manager.user.save()
    browser = client_of(manager)
    reply = browser.post(reverse("api:tokens"), {"name": "Laptop"})
    assert not Token.objects.exists()

    assert "fid_" in browser.post(reply.url, {"password": "a long enough password"}).text
    assert Token.objects.get().name == "Laptop"


def test_a_token_stops_when_it_expires(api):
    Token.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert ask_with(api.secret).status_code == 401


def test_a_token_stops_when_its_user_is_suspended(api, manager):
    manager.user.is_active = False
    manager.user.save()
    assert ask_with(api.secret).status_code == 401


def test_a_token_can_revoke_itself(api):
    ok(api.send("delete", f"/account/tokens/{api.token.pk}/"))
    assert ask_with(api.secret).status_code == 401


def test_a_session_opens_no_endpoint_and_a_token_no_page(api, manager, client_of):
    assert client_of(manager).get(ME).status_code == 401
    assert api.client.get("/").url.startswith(reverse("account_login"))


def test_the_command_prints_a_token(manager):
    call_command("create_token", manager.user.username, stdout=(out := io.StringIO()))
    assert ask_with(out.getvalue().strip()).status_code == 200


def test_a_token_past_its_hourly_limit_waits_for_the_next_hour_and_holds_up_no_other(
    api, manager, monkeypatch
):
    clock = SimpleNamespace(time=lambda: 7200 - 90)
    monkeypatch.setattr(throttling, "time", clock)
    monkeypatch.setattr(throttling, "MOST_PER_HOUR", 2)
    *allowed, refused = (ask_with(api.secret) for _ in range(3))
    assert [reply.status_code for reply in allowed] == [200, 200]
    assert (refusal(refused), refused["Retry-After"]) == ((429, "too_many"), "90")
    assert ask_with(Caller(manager).secret).status_code == 200
    clock.time = lambda: 7200
    assert ask_with(api.secret).status_code == 200
