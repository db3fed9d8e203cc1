import numpy as np
import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse
from PIL import Image

from annotate.analysis.models import Report
from annotate.rounds.planning import create_round
from annotate.site.storage import stored_files
from annotate.studies.invitations import invite
from annotate.studies.models import Study
from annotate.studies.upkeep import lock_study
from tests.factories import make_case, make_member, make_study, run_jobs
from tests.rounds.steps import make_model, read

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def filled(study, reader, tmp_path):
    """Two films of one patient and one of another, read blind and then assisted."""
    for level, name in enumerate(["leaving_left", "leaving_right", "staying"]):
        Image.fromarray(np.full((1600, 700), level, np.uint8)).save(tmp_path / f"{name}.png")
    call_command("import_images", study.slug, str(tmp_path))
    study.cases.filter(name__startswith="leaving").update(patient_key="leaving")
    model = make_model(study, dict.fromkeys(study.cases.all(), 1))
    model.weights = default_storage.save(f"{study.folder}/weights", ContentFile(b"weights"))
    model.save()
    model.trained_on.set(study.cases.all())
    create_round(study=study, actor=None, mode="assisted", repeats=study.rounds.get())
    read(reader)
    report = Report.objects.create(study=study, files=["report.html"])
    default_storage.save(f"{report.folder}/report.html", ContentFile(b"values"))
    return study


def every_row():
    return {model: list(model._base_manager.values()) for model in apps.get_models()}


def test_erasing_a_patient_leaves_nothing_of_them_even_in_a_locked_study(
    filled, manager, client_of
):
    staying = filled.cases.get(name="staying")
    url = reverse("studies:erase_patient", args=[filled.slug, filled.cases.first().pk])
    lock_study(study=filled, actor=None)

    assert "2 cases and 4 readings" in client_of(manager).post(url, {"words": "yes"}).text
    assert filled.cases.count() == 3
    client_of(manager).post(url, {"words": "erase"})

    assert "leaving" not in str(every_row())
    assert list(stored_files()) == [staying.pyramid_file]
    assert [turn.readings.count() for turn in staying.assignments.all()] == [1, 1]
    assert filled.model_versions.get().withdrawn_at
    assert filled.audit_events.filter(action="patient.erased", actor=manager).exists()


def test_the_page_names_only_the_managers_own_other_studies(study, manager, client_of):
    case = make_case(study, patient_key="shared")
    own, foreign = make_study(owner=manager.user), make_study()
    make_case(own, patient_key="shared"), make_case(foreign, patient_key="shared")

    page = client_of(manager).get(reverse("studies:erase_patient", args=[study.slug, case.pk]))

    assert list(page.context["other_studies"]) == [own]


def test_erasing_a_study_shuts_others_out_at_once_and_leaves_no_row(
    filled, manager, reader, client_of
):
    invite(study=filled, roles=["reader"], actor=manager)
    make_case(filled)
    default_storage.save(f"{filled.folder}/films/lost/film.partial", ContentFile(b"pixels"))
    create_round(
        study=filled,
        purpose="concordance",
        actor=None,
        subset_size=1,
        reference=reader,
        tolerance=1,
    )

    client_of(manager).post(reverse("studies:erase", args=[filled.slug]), {"words": filled.slug})
    assert client_of(reader).get(filled.get_absolute_url()).status_code == 404
    run_jobs()

    apps_with_rows = {model._meta.app_label for model, rows in every_row().items() if rows}
    assert apps_with_rows <= {"accounts", "auth", "contenttypes", "jobs", "sessions"}
    assert default_storage.listdir("studies") == ([], [])


def test_erasing_a_study_leaves_the_others_alone(study, manager, client_of):
    other = make_study()
    make_case(other), read(make_member(other))
    kept = default_storage.save(f"{other.folder}/file", ContentFile(b"kept"))

    client_of(manager).post(reverse("studies:erase", args=[study.slug]), {"words": study.slug})
    run_jobs()

    assert Study.objects.get().cases.get().assignments.get().readings.exists()
    assert list(stored_files()) == [kept]
