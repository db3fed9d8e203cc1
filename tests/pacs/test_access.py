import pytest
from django.urls import reverse

from annotate.jobs.models import Job
from annotate.pacs.models import Endpoint
from tests.factories import make_case, make_member, make_study

URL = "http://127.0.0.1/dicom-web"


@pytest.fixture
def administrator(manager, client_of):
    manager.user.is_superuser = True
    manager.user.save()
    return client_of(manager)


def test_only_an_administrator_sees_or_sets_endpoints(manager, client_of, connect):
    pages = [reverse("pacs:endpoints"), reverse("pacs:new_endpoint")]
    for page in [*pages, reverse("pacs:endpoint", args=[connect(URL).pk])]:
        assert client_of(manager).get(page).status_code == 403
        assert (
            client_of(manager).post(page, {"name": "x", "url": URL, "remove": ""}).status_code
            == 403
        )
    assert Endpoint.objects.get().name == "Archive"


def test_a_secret_is_kept_unseen_and_does_not_follow_a_new_address(study, administrator):
    fields = {"name": "Archive", "url": URL, "studies": [study.pk]}
    administrator.post(reverse("pacs:new_endpoint"), {**fields, "secret": "test-password"})
    page = reverse("pacs:endpoint", args=[study.pacs_endpoints.get().pk])
    assert "test-password" not in administrator.get(page).text

    administrator.post(page, fields)
    assert Endpoint.objects.get().secret == "test-password"
    administrator.post(page, {**fields, "url": f"{URL}/2"})
    assert Endpoint.objects.get().secret == ""

    administrator.post(page, {"remove": ""})
    assert "No PACS is set up" in administrator.get(reverse("pacs:endpoints")).text


@pytest.mark.parametrize(
    "url",
    ["ftp://127.0.0.1", "http://a:b@127.0.0.1", "http://127.0.0.1:x", "dicom://127.0.0.1:104"],
)
def test_an_address_that_cannot_work_is_refused(administrator, url):
    response = administrator.post(reverse("pacs:new_endpoint"), {"name": "Archive", "url": url})
    assert "url" in response.context["form"].errors


@pytest.mark.parametrize("direction", ["pull", "send"])
def test_a_pacs_serves_only_the_managers_of_its_studies(
    study, reader, client_of, connect, direction
):
    endpoint, outsider = connect(URL), make_member(make_study(), "manager")

    def status(member, slug):
        page = reverse(f"pacs:{direction}", args=[slug, endpoint.pk])
        return client_of(member).post(page, {"series": "x"}).status_code

    assert status(reader, study.slug) == 403
    assert status(outsider, study.slug) == status(outsider, outsider.study.slug) == 404
    own_page = reverse("pacs:search", args=[outsider.study.slug], query={"pacs": endpoint.pk})
    assert "This study has no PACS" in client_of(outsider).post(own_page, {"modality": "CR"}).text


def test_a_manager_who_is_still_blind_cannot_send(study, client_of, connect):
    make_case(study)
    client = client_of(make_member(study, "manager", "reader"))
    response = client.post(reverse("pacs:send", args=[study.slug, connect(URL).pk]), follow=True)
    assert "still have cases to read blind" in response.text
    assert not Job.objects.filter(handler__endswith="send").exists()
