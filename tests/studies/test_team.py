from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotate.accounts.models import User
from annotate.reading.models import Reading
from annotate.studies import invitations
from annotate.studies.invitations import accept_invitation, invite
from annotate.studies.models import Invitation
from annotate.studies.team import change_member, reader_from_file, remove_member
from morphometry.errors import InputError
from tests.factories import make_case, make_member, make_reading, make_study, make_user


@pytest.fixture
def make_link(study, manager, client_of):
    def made(**fields):
        form = {"roles": ["reader"], "places": 1, "days": 7} | fields
        page = client_of(manager).post(reverse("studies:team", args=[study.slug]), form)
        return page.context["link"]

    return made


def sign_up(link, name):
    password = "a long enough password"
    form = {"username": name, "password1": password, "password2": password}
    return Client().post(link, form, follow=True)


def test_a_newcomer_signs_up_through_a_link_and_lands_in_the_study(study, make_link):
    page = sign_up(make_link(roles=["reader", "analyst"]), "reader_a")

    assert page.context["member"].name == "reader_a"
    assert page.context["member"].roles == ["reader", "analyst"]


def test_a_link_uses_the_public_address_and_is_not_stored(settings, make_link):
    settings.PUBLIC_URL = "https://fiducial.example"
    link = make_link()

    assert link.startswith("https://fiducial.example/join/")
    assert link.split("/")[-2] not in str(Invitation.objects.values().get())


def test_a_link_lets_in_only_as_many_as_it_is_for(make_link):
    link = make_link(places=2)

    statuses = [sign_up(link, name).status_code for name in ("reader_a", "reader_b", "reader_c")]

    assert statuses == [200, 200, 404]
    assert not User.objects.filter(username="reader_c").exists()


@pytest.mark.parametrize("end", ["expired", "withdrawn", "maker removed"])
def test_a_link_that_has_ended_lets_nobody_in(study, manager, make_link, client_of, end):
    link = make_link()
    if end == "expired":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif end == "withdrawn":
        pk = Invitation.objects.get().pk
        client_of(manager).post(reverse("studies:withdraw_invitation", args=[study.slug, pk]))
    else:
        remove_member(member=manager, actor=make_member(study, "manager"))

    assert sign_up(link, "reader_a").status_code == 404


def test_opening_a_link_does_not_use_it_but_joining_does(study, make_link, client_of):
    link, guest = make_link(), make_member(make_study())

    client_of(guest).get(link)
    assert not study.members.filter(user=guest.user).exists()
    client_of(guest).post(link)
    assert study.members.get(user=guest.user).roles == ["reader"]


def test_a_link_is_not_spent_on_a_member_and_does_not_undo_a_removal(
    study, manager, reader, make_link, client_of
):
    link = make_link()

    assert "in this study already" in client_of(reader).post(link).text
    remove_member(member=reader, actor=manager)
    assert "were removed" in client_of(reader).post(link).text
    assert Invitation.objects.get().places == 1


def test_a_tied_link_hands_over_the_readings_from_a_file(study, make_link):
    known = reader_from_file(study, "reader_a")
    make_reading(known, make_case(study))

    page = sign_up(make_link(member=known.pk), "someone")

    assert page.context["member"] == known
    assert Reading.objects.get().assignment.reader.user.username == "someone"


def test_sharing_a_name_with_a_reader_from_a_file_takes_over_nothing(study, make_link):
    reader_from_file(study, "reader_a")

    assert sign_up(make_link(), "reader_a").context["member"].name == "reader_a 2"


def test_losing_a_tied_place_leaves_no_account(study, make_link):
    known = reader_from_file(study, "reader_a")
    first, second = make_link(member=known.pk), make_link(member=known.pk)
    sign_up(first, "someone")

    assert "already joined" in sign_up(second, "another").text
    assert not User.objects.filter(username="another").exists()


def test_making_and_trying_links_is_rate_limited(study, settings, monkeypatch):
    monkeypatch.setattr(invitations, "MAX_PER_HOUR", 1)
    settings.ACCOUNT_RATE_LIMITS = {"invitation": "2/m/ip"}
    invite(study=study, roles=["reader"], actor=None)

    with pytest.raises(InputError, match="an hour"):
        invite(study=study, roles=["reader"], actor=None)
    assert [Client().post("/join/mistyped/").status_code for _ in range(3)] == [404, 404, 429]


def test_a_removed_member_is_shut_out_keeps_their_readings_and_can_return(
    study, manager, reader, client_of
):
    make_reading(reader, make_case(study))

    client_of(manager).post(reverse("studies:remove_member", args=[study.slug, reader.pk]))

    assert client_of(reader).get(study.get_absolute_url()).status_code == 404
    assert Reading.objects.counted(study).count() == 1
    invitation, _ = invite(study=study, roles=["analyst"], actor=manager)
    returned = accept_invitation(invitation=invitation, user=reader.user)
    assert (returned, returned.roles) == (reader, ["analyst"])


def test_the_last_manager_stays_one(manager):
    with pytest.raises(InputError, match="needs a manager"):
        remove_member(member=manager, actor=manager)
    with pytest.raises(InputError, match="needs a manager"):
        change_member(member=manager, roles=["reader"], actor=manager)


def test_a_manager_edits_a_name_and_roles(study, manager, reader, client_of):
    url = reverse("studies:member", args=[study.slug, reader.pk])

    taken = client_of(manager).post(url, {"name": manager.name, "roles": ["reader"]})
    client_of(manager).post(url, {"name": "Reader 1", "roles": ["adjudicator"]})

    reader.refresh_from_db()
    assert "already called" in taken.text
    assert (reader.name, reader.roles) == ("Reader 1", ["adjudicator"])


def test_only_a_manager_sees_the_team(study, reader, client_of, client):
    url = reverse("studies:team", args=[study.slug])
    client.force_login(make_user())

    assert (client_of(reader).get(url).status_code, client.get(url).status_code) == (403, 404)
