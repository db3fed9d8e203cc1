import io
import json
import tracemalloc

import numpy as np
import pytest
from django.core import serializers
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.utils import timezone

from annotate.cases import disk, films, importing
from annotate.cases.calibration import spacing_from_mark
from annotate.cases.models import Case
from annotate.cases.names import case_ids_by_name
from annotate.cases.redaction import clear_burned_in_flag
from annotate.site.storage import stored_files
from tests.factories import make_case
from tests.imaging.files import archive, dicom, noise, picture


def png(seed):
    return picture(noise(seed))


def film(seed, **tags):
    return dicom(noise(seed), bits=8, **tags)


def names(study):
    return sorted(study.cases.values_list("name", flat=True))


def test_files_folders_and_zips_become_cases_named_by_their_stems(study, folder, import_images):
    files = {"a.png": png(1), "a.json": b"{}", "x/1.2.840.7": film(2), "x/b.v2.dcm": film(3)}
    more = folder({"more.zip": archive({"in/c.png": png(4)}), "d.png": png(5)}, "other")

    output = import_images(folder(files), more / "more.zip", more / "d.png", "--spacing", "0.1,0.2")

    assert names(study) == ["1.2.840.7", "a", "b.v2", "c", "d"]
    assert "5 added" in output
    case = study.cases.get(name="c")
    assert (case.spacing_mm, case.spacing_source) == ((0.1, 0.2), "manual")
    assert np.array_equal(films.load_pixels(case), noise(4))


def test_a_bad_file_is_named_and_does_not_stop_the_rest(study, folder, import_images, capsys):
    files = {"a.png": png(1)[:300], "b.png": png(2), "c.png": b"words"}
    with pytest.raises(CommandError, match="2 of the files"):
        import_images(folder(files))

    errors = capsys.readouterr().err
    assert "a.png: the PNG file is truncated" in errors
    assert "c.png: this is not an image" in errors
    assert names(study) == ["b"]
    assert len(list(stored_files())) == 1


def test_colliding_names_take_their_paths(study, folder, import_images, capsys):
    import_images(folder({"p1/IM000001": film(1), "p2/IM000001": film(2), "p2/IM000002": film(3)}))
    import_images(folder({"IM000002": film(4)}, "later"))

    assert names(study) == ["IM000002", "later/IM000002", "p1/IM000001", "p2/IM000001"]
    assert "p2/IM000001: its name recurs" in capsys.readouterr().err


def test_a_name_can_collide_any_number_of_times(study, folder, import_images):
    for seed in range(5):
        import_images(folder({"a.png": png(seed)}))
    assert study.cases.count() == 5


def test_the_same_pixels_become_an_alias(study, folder, import_images, capsys):
    import_images(folder({"a.png": png(1), "b.bmp": picture(noise(1), "BMP")}))

    case = study.cases.get()
    assert case_ids_by_name(study) == {"a": case.pk, "b": case.pk}
    assert "b.bmp: the same image as a" in capsys.readouterr().err
    assert len(list(stored_files())) == 1


@pytest.mark.parametrize("name", ["a.dcm", "b.dcm"])
def test_a_duplicate_passes_on_its_flag_until_a_manager_has_checked(
    study, folder, import_images, name
):
    flagged = dicom(noise(1), bits=8, BurnedInAnnotation="YES")
    import_images(folder({"a.png": png(1)}))

    import_images(folder({name: flagged}, "later"))
    assert study.cases.get().burned_in

    clear_burned_in_flag(case=study.cases.get(), actor=None)
    import_images(folder({name: flagged, "c.dcm": flagged}, "again"))
    assert not study.cases.get().burned_in


def test_an_interrupted_import_resumes_without_decoding_again(
    study, folder, import_images, monkeypatch
):
    path = folder({f"{n}.png": png(n) for n in range(6)})
    with monkeypatch.context() as patch:
        patch.setattr(disk, "free_bytes", lambda: 10**12 * (study.cases.count() < 4))
        with pytest.raises(CommandError, match="disk is too full"):
            import_images(path)
    decoded, read_image = [], importing.read_image
    monkeypatch.setattr(
        importing, "read_image", lambda c, **o: decoded.append(c) or read_image(c, **o)
    )

    assert "2 added, 4 already in the study" in import_images(path)
    assert sorted(decoded) == sorted([png(4), png(5)])


def test_a_large_import_estimates_its_size_first(study, folder, import_images, monkeypatch, capsys):
    monkeypatch.setattr(disk, "LARGE_IMPORT_FILES", 10)
    path = folder({f"{n}.png": picture(noise(n, 100, 100)) for n in range(20)})
    with monkeypatch.context() as patch:
        patch.setattr(disk, "free_bytes", lambda: disk.RESERVE_BYTES + 100_000)
        with pytest.raises(CommandError, match="disk is too full"):
            import_images(path)
    assert not study.cases.exists()

    import_images(path)

    kilobytes = sum(map(default_storage.size, stored_files())) / 1024
    assert f"about {kilobytes:.0f}"[:-1] in capsys.readouterr().err


def test_memory_does_not_grow_with_the_number_of_files(folder, import_images):
    def peak(seeds):
        path = folder({f"{n}.bmp": picture(noise(n, 600, 600), "BMP") for n in seeds}, str(seeds))
        tracemalloc.start()
        import_images(path)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    # Keeping the 50 further files, or their pixels, would take 18 MB.
    assert peak(range(10)) + 6e6 > peak(range(10, 70))


def test_a_file_with_frames_asks_for_one(study, folder, import_images, capsys):
    path = folder({"run.dcm": dicom(np.stack([noise(1), noise(2)]), bits=8)})
    with pytest.raises(CommandError):
        import_images(path)
    assert "2 frames: choose one, from 1 to 2, with --frame" in capsys.readouterr().err

    import_images(path, "--frame", 2)
    assert np.array_equal(films.load_pixels(study.cases.get()), noise(2))
    import_images(path, "--frame", 1)
    assert study.cases.count() == 2


def test_one_patients_films_share_a_key_and_no_identifier_is_stored(study, folder, import_images):
    secrets = {"PatientName": "Secret^Name", "AccessionNumber": "secret-7"}
    patients = [("secret-1", "Secret North")] * 2 + [("secret-1", "South"), ("", ""), ("", "")]
    patients += [("ANONYMOUS", "")] * 2
    files = {
        f"{n}.dcm": film(n, PatientID=patient, InstitutionName=institution, **secrets)
        for n, (patient, institution) in enumerate(patients)
    }
    import_images(folder(files))

    keys = list(study.cases.order_by("name").values_list("patient_key", flat=True))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 6
    assert "secret" not in serializers.serialize("json", Case.objects.all()).lower()
    assert not any(b"ecret" in default_storage.open(name).read() for name in stored_files())


def test_a_spacing_also_applies_to_files_that_are_in_already(study, folder, import_images):
    import_images(path := folder({"a.png": png(1)}))
    import_images(path, "--spacing", "0.2")
    assert study.cases.get().spacing_mm == (0.2, 0.2)


@pytest.mark.parametrize("spacing", ["0", "-1", "nan", "inf", "0,1", "a", "0.1,0.1,0.1", ""])
def test_a_bad_spacing_imports_nothing(study, folder, import_images, spacing):
    with pytest.raises(CommandError, match=r"mm|millimetres"):
        import_images(folder({"a.png": png(1)}), f"--spacing={spacing}")
    assert not study.cases.exists()


def test_a_case_from_a_table_of_values_gets_its_image(study, folder, import_images):
    case = make_case(study, name="a", width=0, height=0, spacing=None, metadata={"age": 3})
    import_images(folder({"a.png": png(1)}))
    assert list(study.cases.values_list("pk", "width", "metadata")) == [(case.pk, 32, {"age": 3})]


def test_a_locked_study_takes_no_images(study, folder, import_images):
    study.locked_at = timezone.now()
    study.save()
    with pytest.raises(CommandError, match="locked"):
        import_images(folder({"a.png": png(1)}))


def test_a_folder_without_images_is_an_error(folder, import_images):
    with pytest.raises(CommandError, match="no images"):
        import_images(folder({"notes.txt": b"x"}))


def test_inspect_prints_what_an_import_would_see(folder):
    path = folder({"a": film(1, ImagerPixelSpacing=[0.2, 0.1], PatientID="secret")}) / "a"
    call_command("inspect", path, "--json", stdout=(out := io.StringIO()))

    facts = json.loads(out.getvalue())
    assert (facts["rows"], facts["columns"]) == (24, 32)
    assert (facts["spacing_mm"], facts["spacing_source"]) == ({"x": 0.1, "y": 0.2}, "detector")
    assert "secret" not in out.getvalue()


def test_oblong_pixels_without_a_scale_need_one_and_a_ruler_keeps_their_shape(
    study, folder, import_images, capsys
):
    films = folder({"a.dcm": dicom(PixelAspectRatio=[2, 1])})
    with pytest.raises(CommandError, match="1 of the files"):
        import_images(films)
    assert "2 times as tall" in capsys.readouterr().err
    import_images(films, "--spacing", "0.1,0.2")
    ruler = {"points": [[0, 0], [0, 10]]}
    assert spacing_from_mark(study.cases.get(), ruler, 10) == (0.5, 1)


def test_it_says_that_flagged_films_are_held_back(folder, import_images, capsys):
    import_images(folder({"a.dcm": dicom(BurnedInAnnotation="YES")}))
    assert "identifying text: 1. Readers get them once" in capsys.readouterr().err


def test_a_spacing_may_be_two_whole_numbers(study, folder, import_images):
    import_images(folder({"a.dcm": dicom()}), "--spacing", "1,2")
    assert study.cases.get().spacing_mm == (1, 2)
