import json

import pytest
from django.urls import reverse

from annotate.analysis.models import Measurements
from annotate.analysis.refresh import schedule_refresh
from annotate.cases.forms import UploadForm
from tests.factories import make_case, make_reading, make_study, points, run_jobs
from tests.imaging.files import dicom

RULER = json.dumps({"points": [[10, 10], [40, 50]]})
BALL = json.dumps({"points": [[10, 10]], "radius": 62.5})
HAND = """name: Hand
landmarks: [{key: wrist}, {key: thumb}]
measurements: [{key: reach, value: "distance(wrist, thumb)"}]
"""


@pytest.fixture
def study(db):
    return make_study(HAND)


@pytest.fixture
def post(manager, client_of):
    def post(case, view="detail", **data):
        url = reverse(f"cases:{view}", args=[case.study.slug, case.pk])
        response = client_of(manager).post(url, {"scope": "case", **data})
        case.refresh_from_db()
        return response

    return post


@pytest.mark.parametrize(
    "data",
    [
        {"method": "ruler", "mark": RULER, "length_mm": 10},
        {"method": "ball", "mark": BALL, "length_mm": 25},
        {"method": "typed", "spacing": "0.2"},
    ],
)
def test_a_manual_calibration_reaches_the_measurements(study, reader, post, data):
    """OHIF #5124 went on measuring with the file's scale."""
    case = make_case(study, spacing_source="detector")
    make_reading(reader, case, points(wrist=(0, 0), thumb=(300, 400)))
    schedule_refresh(study)
    run_jobs()
    assert Measurements.objects.get().values["reach"] == pytest.approx(50)

    post(case, **data)
    run_jobs()

    assert case.spacing_source == "manual"
    assert Measurements.objects.get().values["reach"] == pytest.approx(100)


def test_a_ruler_keeps_the_shape_of_pixels_and_can_be_undone(add, post):
    case = add("a", dicom(ImagerPixelSpacing=[0.2, 0.1]))

    post(case, method="ruler", mark=json.dumps({"points": [[0, 0], [30, 20]]}), length_mm=4)
    assert case.spacing_mm == pytest.approx((0.08, 0.16))

    post(case, "reset_calibration")
    assert (case.spacing_mm, case.spacing_source) == ((0.1, 0.2), "detector")


@pytest.mark.parametrize(
    ("scope", "spacings"),
    [
        ("case", [0.2, None, 0.1, None]),
        ("unscaled", [0.2, 0.2, 0.1, None]),
        ("size", [0.2, 0.2, 0.2, None]),
    ],
)
def test_a_calibration_can_cover_films_of_the_same_size(study, post, scope, spacings):
    case = make_case(study)
    make_case(study, spacing=None)
    make_case(study)
    make_case(study, spacing=None, width=7)
    elsewhere = make_case(make_study(), spacing=None)

    post(case, method="typed", spacing="0.2", scope=scope)

    assert [case.spacing_x_mm for case in study.cases.order_by("pk")] == spacings
    elsewhere.refresh_from_db()
    assert elsewhere.spacing_mm is None


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"method": "ruler", "length_mm": 10}, "both ends of the ruler"),
        ({"method": "ball", "mark": RULER, "length_mm": 10}, "a circle around the ball"),
        (
            {"method": "ruler", "mark": '{"points": [[1, NaN], [9, 9]]}', "length_mm": 1},
            "both ends",
        ),
        ({"method": "ruler", "mark": '{"points": [[1, 1], [1, 1]]}', "length_mm": 1}, "5 pixels"),
        ({"method": "ruler", "mark": RULER}, "Type the true size"),
        ({"method": "ruler", "mark": RULER, "length_mm": 0}, "must be between"),
        ({"method": "typed", "spacing": "0,15"}, "decimal point"),
    ],
)
def test_a_bad_calibration_says_why_and_changes_nothing(add, post, data, cause):
    case = add("a", dicom())
    assert cause in post(case, **data).text
    assert case.spacing_mm is None


def test_the_list_calibrates_ticked_cases_or_all_that_were_found(study, manager, client_of):
    ticked, _, _ = make_case(study), make_case(study, spacing=None), make_case(study)
    elsewhere = make_case(make_study())
    url = reverse("cases:calibrate", args=[study.slug])

    client_of(manager).post(url, {"spacing": "0.3", "cases": [ticked.pk, elsewhere.pk]})
    client_of(manager).post(f"{url}?show=no_scale", {"spacing": "0.4", "all": ""})

    assert [case.spacing_x_mm for case in study.cases.order_by("pk")] == [0.3, 0.4, 0.1]
    assert elsewhere.study.cases.get().spacing_x_mm == 0.1


def test_a_form_does_not_take_a_decimal_comma_for_x_and_y():
    assert "decimal point" in UploadForm({"spacing": "1,5"}).errors["spacing"][0]
