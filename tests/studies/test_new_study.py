import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotate.studies.creation import adopt_studies
from annotate.studies.models import Study
from tests.factories import make_case, make_member, make_study, make_user

HAND = b"name: Hand\nlandmarks:\n  - key: wrist\n  - key: thumb_tip\n"


@pytest.fixture
def client(client, db):
    client.force_login(make_user())
    return client


def create(client, **fields):
    form = {"name": "Slopes", "kind": "reliability", "protocol": "tibial_slope"}
    return client.post("/studies/new/", form | fields, follow=True)


def test_the_list_shows_only_ones_own_studies(study, reader, client_of):
    other = make_study()

    page = client_of(reader).get("/").text

    assert study.name in page
    assert other.get_absolute_url() not in page


def test_an_empty_list_says_what_to_do(client):
    assert "No studies yet" in client.get("/").text


def test_the_owner_manages_and_reads_a_new_study(client):
    page = create(client, owner_reads="on")

    study = Study.objects.get()
    assert study.members.get().roles == ["manager", "reader"]
    assert study.protocol.name == "Posterior tibial slope"
    assert page.context["next_step"].title == "Add the films"


def test_an_owner_need_not_read(client):
    create(client)

    assert Study.objects.get().members.get().roles == ["manager"]


def test_a_campaign_starts_assisted_with_a_blind_share(client):
    create(client, kind="campaign")

    round_ = Study.objects.get().rounds.get()
    assert (round_.mode, round_.readers_per_case, round_.blind_share) == ("assisted", 1, 0.1)


def test_a_protocol_file_is_used_in_place_of_the_choice(client):
    create(client, file=SimpleUploadedFile("hand.yaml", HAND))

    assert Study.objects.get().protocol.name == "Hand"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"file": SimpleUploadedFile("hand.yaml", b"name: Hand\n")}, "hand.yaml"),
        ({"protocol": ""}, "Choose a protocol"),
        ({"protocol": "pyproject.toml"}, "valid choice"),
        ({"name": " "}, "required"),
    ],
)
def test_bad_input_is_explained_and_makes_nothing(client, fields, cause):
    assert cause in create(client, **fields).text
    assert not Study.objects.exists()


@pytest.mark.parametrize("name", ["New", "膝関節", "<b>Slopes</b>"])
def test_any_name_gives_a_page_of_its_own(client, name):
    first, second = create(client, name=name), create(client, name=name)

    assert first.context["study"].name == name
    assert first.context["study"] != second.context["study"]
    assert "<b>" not in first.text


def test_the_overview_moves_on_as_steps_are_done(study, manager, client_of):
    def next_step():
        return client_of(manager).get(study.get_absolute_url()).context["next_step"].title

    make_case(study)
    assert next_step() == "Invite the readers"
    make_member(study), make_member(study)
    assert next_step() == "Read the films"


def test_the_command_makes_administrators_managers_and_not_readers(db, capsys):
    administrator, _ = make_user(is_superuser=True), make_user()

    call_command("create_study", "Stifle films", protocol="tplo")

    member = Study.objects.get().members.get()
    assert (member.user, member.roles) == (administrator, ["manager"])
    assert capsys.readouterr().out == "stifle-films\n"


def test_the_command_refuses_a_name_in_use_and_an_unknown_protocol(study):
    with pytest.raises(CommandError, match="already a study"):
        call_command("create_study", study.name, protocol="tplo")
    with pytest.raises(CommandError, match="neither a built-in"):
        call_command("create_study", "Other", protocol="tpol")


def test_the_first_account_adopts_only_studies_without_a_manager(study, manager):
    orphan, user = make_study(), make_user()

    adopt_studies(user)

    assert [(m.study, m.roles) for m in user.memberships.all()] == [(orphan, ["manager"])]
