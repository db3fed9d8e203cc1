import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from annotate.protocols.library import protocol_choices, save_protocol
from annotate.protocols.models import SavedProtocol
from morphometry.protocols.source import read_source, write_source
from tests.factories import make_member, make_study
from tests.protocols.bench import post
from tests.protocols.test_loading import HAND


def test_an_uploaded_file_is_offered_and_downloads_as_it_came(client_of, manager):
    client, text = client_of(manager), f"# Ours\n{HAND}"
    client.post(reverse("protocols:list"), {"file": SimpleUploadedFile("hand.yaml", text.encode())})
    ((key, name),) = dict(protocol_choices(manager.user))["Your protocols"]
    assert name == "Hand"
    assert client.get(reverse("protocols:file"), {"protocol": key}).text == text


def test_a_bad_file_is_refused_with_its_name_and_line(client_of, manager):
    file = SimpleUploadedFile("hand.yaml", HAND.replace("(wrist", "(elbow").encode())
    page = client_of(manager).post(reverse("protocols:list"), {"file": file}, follow=True)
    assert "hand.yaml: Line 8: unknown name “elbow”" in page.text
    assert not SavedProtocol.objects.exists()


def test_a_refused_text_is_still_in_the_editor(client_of, manager):
    page = client_of(manager).post(reverse("protocols:new"), {"source": "name: An hour of work"})
    assert "name: An hour of work</textarea>" in page.text


def test_others_protocols_and_the_servers_files_are_out_of_reach(client_of, manager, tmp_path):
    saved = save_protocol(owner=manager.user, source=HAND)
    (tmp_path / "hand.yaml").write_text(HAND)
    outsider = client_of(make_member(make_study()))
    for key in (
        f"saved:{saved.pk}",
        f"study:{manager.study.slug}",
        tmp_path / "hand.yaml",
        "saved:x",
    ):
        assert outsider.get(reverse("protocols:file"), {"protocol": key}).status_code == 404
    for name in ("edit", "delete"):
        assert outsider.post(reverse(f"protocols:{name}", args=[saved.pk])).status_code == 404
    client_of(manager).post(reverse("protocols:delete", args=[saved.pk]))
    assert not SavedProtocol.objects.exists()


@pytest.mark.parametrize("document", [{}, {"name": None, "landmarks": [1.5, True]}, {"": {"": []}}])
def test_a_draft_of_any_shape_gets_a_fault(client_of, manager, document):
    assert post(client_of(manager), reverse("protocols:check"), document=document).json()["fault"]


words = st.text(min_size=1, max_size=120) | st.sampled_from(["no", "1", "~", "a: b", "- x", "'"])


@given(
    st.dictionaries(
        words,
        st.lists(st.dictionaries(words, words, max_size=2), max_size=2) | words,
        min_size=1,
        max_size=3,
    )
)
def test_what_the_form_writes_reads_back_the_same(data):
    assert read_source(write_source(data)).data == data
