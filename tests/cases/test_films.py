import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.http import Http404
from PIL import Image

from annotate.cases import films, redaction
from annotate.cases.erasure import forget_cases
from annotate.cases.models import Case
from annotate.cases.redaction import black_out
from annotate.site import services
from annotate.site.storage import stored_files
from benchmarks.servers import S3
from morphometry.errors import InputError
from morphometry.imaging.tiles import decode_tile
from tests.factories import make_case
from tests.imaging.files import dicom, noise, picture
from tests.site.conftest import running

JPEG = picture(noise(1, 600, 520), "JPEG")
DEEP = dicom(noise(1, 600, 520, np.uint16), bits=16)


def corner(case):
    return decode_tile(films.tile_response(case, 0, 1, 1).content, 8, case.bits)


def test_a_tile_holds_the_files_sixteen_bits(add):
    case = add("a", DEEP)
    assert np.array_equal(corner(case), noise(1, 600, 520, np.uint16)[512:, 512:])
    assert films.tile_response(case, 1, 0, 0)["Content-Encoding"] == "gzip"


def test_a_jpegs_pyramid_is_built_when_it_is_first_opened(add, django_assert_num_queries):
    case = add("a", JPEG)
    assert len(list(stored_files())) == 1

    assert np.array_equal(corner(case), np.asarray(Image.open(io.BytesIO(JPEG)))[512:, 512:])

    case = Case.objects.get()
    with django_assert_num_queries(0):
        corner(case)
    assert len(list(stored_files())) == 2


@pytest.mark.django_db(transaction=True)
def test_requests_that_come_together_build_one_pyramid(add):
    add("a", JPEG)

    def request(_):
        try:
            return corner(Case.objects.get()).tobytes()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(request, range(4)))) == 1
    assert len(list(stored_files())) == 2


@pytest.mark.parametrize("place", [(2, 0, 0), (0, 2, 0), (1, 0, 1), (10**30, 0, 0)])
def test_there_is_no_tile_outside_the_pyramid(add, place):
    with pytest.raises(Http404):
        films.tile_response(add("a", DEEP), *place)


def test_a_case_without_an_image_has_no_tile(study):
    with pytest.raises(Http404):
        films.tile_response(make_case(study), 0, 0, 0)


def test_the_descriptor_says_nothing_of_whose_film_it_is(add):
    case = add("secret", dicom(ImagerPixelSpacing=[0.2, 0.1], WindowCenter=1000, WindowWidth=2000))
    assert films.describe(case, "/tiles/") == {
        "tiles": "/tiles/",
        "width": 32,
        "height": 24,
        "tile": 512,
        "levels": 1,
        "bits": 16,
        "window": [0, 1999],
        "range": [0, 4095],
        "revision": 0,
        "spacing": {"x": 0.1, "y": 0.2, "source": "at the detector, so anatomy is magnified"},
    }


@pytest.mark.parametrize("content", [JPEG, DEEP], ids=["jpeg", "dicom"])
def test_blacking_out_leaves_no_copy(add, content, django_capture_on_commit_callbacks):
    case = add("a", content)
    expected = films.load_pixels(case).copy()
    expected[500:531, 10:516] = expected.min()
    corner(case)
    case.study.reports.create()

    with django_capture_on_commit_callbacks(execute=True):
        black_out(case=case, box=(10.9, 500.2, 515.1, 530.5), actor=None)

    case = add("a", content)
    assert np.array_equal(films.load_pixels(case), expected)
    assert np.array_equal(corner(case), expected[512:, 512:])
    assert list(stored_files()) == [case.pyramid_file]
    assert case.revision == 1
    assert not case.study.reports.exists()


def test_of_two_black_outs_at_once_the_later_is_told_to_try_again(add, monkeypatch):
    case, build = add("a", DEEP), redaction.build_pyramid

    def overtaken(pixels):
        monkeypatch.setattr(redaction, "build_pyramid", build)
        black_out(case=Case.objects.get(), box=(0, 0, 9, 9), actor=None)
        return build(pixels)

    monkeypatch.setattr(redaction, "build_pyramid", overtaken)
    with pytest.raises(InputError, match="Somebody else"):
        black_out(case=case, box=(20, 20, 30, 30), actor=None)
    assert films.load_pixels(Case.objects.get())[:9, :9].max() == case.darkest


def test_forgetting_a_case_removes_its_files_only(study, add, django_capture_on_commit_callbacks):
    gone, kept = add("a", JPEG), add("b", DEEP)
    corner(gone)
    films.save_file(gone, b"left by a crash", ".tiles")

    with django_capture_on_commit_callbacks(execute=True):
        forget_cases(study.cases.exclude(pk=kept.pk))

    assert list(stored_files()) == [kept.pyramid_file]


@pytest.mark.slow
def test_on_s3_a_tile_is_fetched_without_the_rest_of_its_film(
    study, add, settings, django_capture_on_commit_callbacks
):
    with running(S3) as server:
        settings.STORAGES = {**settings.STORAGES, "default": services.storage(server.url)}
        case, fetched = add("a", DEEP), []
        default_storage.connection.meta.client.meta.events.register(
            "after-call.s3.GetObject", lambda parsed, **_: fetched.append(parsed["ContentLength"])
        )

        assert np.array_equal(corner(case), noise(1, 600, 520, np.uint16)[512:, 512:])
        assert 0 < sum(fetched) < 2000

        with django_capture_on_commit_callbacks(execute=True):
            forget_cases(study.cases.all())
        assert list(stored_files()) == []
