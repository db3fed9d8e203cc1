import pytest
from django.urls import reverse
from django.utils import timezone

from annotate.analysis.models import Measurements
from annotate.protocols.models import ProtocolVersion
from annotate.protocols.versions import change_protocol, history
from annotate.studies.models import Study
from morphometry.errors import InputError
from morphometry.protocols import builtin_source
from tests.factories import make_case, make_member, make_reading, make_study, run_jobs
from tests.protocols.test_loading import HAND

TPLO = builtin_source("tplo")
LONGER = TPLO.replace(
    "measurements:\n",
    "measurements:\n  - {key: tibia, value: 'distance(eminence, tarsal_centre)'}\n",
)


@pytest.fixture
def reading(study, reader):
    return make_reading(reader, make_case(study))


def change(study, source, **options):
    return change_protocol(study=study, source=source, actor=None, **options)


def test_without_readings_anything_can_change_and_the_number_stays(study):
    study.rounds.update(inputs=["eminence"])
    Study.objects.update(parameters={"target_tpa": 6})
    assert change(study, HAND).number == 1
    assert ProtocolVersion.objects.get().source == HAND
    assert (study.rounds.get().inputs, study.parameters) == ([], {})


def test_a_version_with_readings_is_frozen_and_the_next_is_computed_from_them(study, reading):
    change(study, LONGER + "\n")
    change(study, LONGER)
    run_jobs()
    assert [(v.number, v.source) for v in history(Study.objects.get())] == [(2, LONGER), (1, TPLO)]
    assert Measurements.objects.get(reading=reading).values["tibia"] == pytest.approx(120)


def test_landmarks_that_were_read_must_stay(study, reading):
    change(study, LONGER)
    with pytest.raises(InputError, match=r"“Tibial tuberosity” .* must stay"):
        change(study, TPLO.replace("tuberosity", "crest"))


def test_imported_values_keep_their_measurement(study, reading):
    change(study, LONGER)
    type(reading).objects.update(values={"tibia": [120, "mm", ""]})
    with pytest.raises(InputError, match="“Tibia” must stay"):
        change(study, TPLO)


def test_a_stale_editor_and_a_locked_study_change_nothing(study):
    edited = study.protocol_version_id
    change(study, LONGER)
    with pytest.raises(InputError, match="Someone else"):
        change(study, HAND, based_on=edited)
    Study.objects.update(locked_at=timezone.now())
    with pytest.raises(InputError, match="locked"):
        change(study, HAND)
    assert ProtocolVersion.objects.get().source == LONGER


@pytest.mark.parametrize("sizes", ["12.5, 14.5", "12,5; 14,5", "12.5 14.5", "12.5,14.5"])
def test_setting_parameters_recomputes(study, reading, manager, client_of, sizes):
    url = reverse("protocols:study", args=[study.slug])
    client_of(manager).post(url, {"saw_sizes": sizes, "target_tpa": "5"})
    run_jobs()
    assert Study.objects.get().parameters == {"saw_sizes": [12.5, 14.5]}
    assert Measurements.objects.get().values["saw_size"] == 14.5


def test_an_ambiguous_list_is_refused(study, manager, client_of):
    url = reverse("protocols:study", args=[study.slug])
    page = client_of(manager).post(url, {"saw_sizes": "12,5, 14,5", "target_tpa": "5"})
    assert "Write decimals with a point" in page.text


def test_members_see_it_and_only_managers_change_it(study, reader, client_of):
    page, edit = (
        reverse(f"protocols:{name}", args=[study.slug]) for name in ("study", "study_edit")
    )
    file = reverse("protocols:study_file", args=[study.slug, 1])
    member, outsider = client_of(reader), client_of(make_member(make_study(), "manager"))
    assert "Intercondylar eminence" in member.get(page).text
    assert member.get(file).text == TPLO
    assert [member.post(url).status_code for url in (page, edit)] == [403, 403]
    assert [outsider.get(url).status_code for url in (page, edit, file)] == [404] * 3
