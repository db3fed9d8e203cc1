import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse

from annotate.learning.erasure import forget_cases
from annotate.learning.transfer import import_model
from annotate.learning.versions import trained_patients
from morphometry.errors import InputError


@pytest.mark.slow
def test_a_real_model_moves_to_a_validation_study_and_is_withdrawn_with_its_patient(
    make_lab, study, client_of, settings, monkeypatch, django_capture_on_commit_callbacks
):
    settings.TRAINING_EFFORT = 0.01
    # Accuracy does not matter here, and the backbone's time goes with the number of patches.
    monkeypatch.setattr("inference.finder._CLOSE_PATCHES", 64)
    monkeypatch.setattr("inference.finder._SCOUT_PATCHES", 64)
    source, target = make_lab("reliability"), make_lab("validation")
    (learned,) = source.label(seed=10**6)
    call_command("train", source.study.slug, "--all")
    data = client_of(source.manager).get(reverse("learning:download", args=[source.study.slug, 1]))

    upload = {"file": SimpleUploadedFile("model.safetensors", data.content)}
    client_of(target.manager).post(reverse("learning:adopt", args=[target.study.slug]), upload)
    same_film, new_film = target.film(seed=10**6, patient_key="renamed"), target.film()
    target.work()
    assert list(trained_patients(target.current)) == [same_film.patient_key]
    assert set(target.current.suggestions.get(case=new_film).marks) == {"wrist", "thumb"}
    assert not target.current.suggestions.filter(case=same_film).exists()

    with pytest.raises(InputError, match="protocol lacks"):
        import_model(study=study, actor=None, data=data.content)
    with pytest.raises(InputError, match="damaged"):
        import_model(study=target.study, actor=None, data=data.content[:-1000])

    with django_capture_on_commit_callbacks(execute=True):
        forget_cases(source.study, source.study.cases.filter(pk=learned.pk))
    assert source.current is target.current is None
    assert not list(settings.MEDIA_ROOT.rglob("*.safetensors"))
