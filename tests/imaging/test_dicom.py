from functools import partial

import imagecodecs
import numpy as np
import pytest
from pydicom import Dataset, uid
from pydicom.encaps import encapsulate

from morphometry.errors import InputError
from morphometry.imaging import limits, read_image
from morphometry.imaging.grey import to_display
from morphometry.imaging.pseudonyms import is_placeholder, pseudonym
from tests.imaging.files import dicom, dicom_dataset, noise, picture, ramp, saved


def compressed(stream, syntax, pixels=None, **options):
    dataset = dicom_dataset(pixels, **options)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(stream)])
    dataset["PixelData"].VR = "OB"
    return saved(dataset)


@pytest.mark.parametrize(
    ("photometric", "tags", "inverted"),
    [
        ("MONOCHROME2", {}, False),
        ("MONOCHROME1", {}, True),
        ("MONOCHROME1", {"PresentationLUTShape": "INVERSE"}, True),
        ("MONOCHROME2", {"PresentationLUTShape": "INVERSE"}, True),
        ("MONOCHROME2", {"RescaleSlope": -1, "RescaleIntercept": 4095}, True),
        ("MONOCHROME1", {"RescaleSlope": -1, "RescaleIntercept": 4095}, False),
    ],
)
def test_denser_is_brighter(photometric, tags, inverted):
    """OHIF #4116 showed MONOCHROME1 with the wrong polarity."""
    film = read_image(dicom(photometric=photometric, **tags))
    assert np.array_equal(film.pixels, 4095 - ramp() if inverted else ramp())


@pytest.mark.parametrize("photometric", ["MONOCHROME1", "MONOCHROME2"])
@pytest.mark.parametrize(("slope", "intercept"), [(1, 0), (0.5, -300), (-2, 3000)])
def test_the_film_opens_as_the_standards_pipeline_shows_it(photometric, slope, intercept):
    stored = ramp(dtype=np.int16) - 1000
    window = {"WindowCenter": [600, 50], "WindowWidth": [900, 10]}
    rescale = {"RescaleSlope": slope, "RescaleIntercept": intercept}
    film = read_image(dicom(stored, photometric=photometric, bits=16, **window, **rescale))

    shown = 255 * np.clip((stored * slope + intercept - 599.5) / 899 + 0.5, 0, 1)
    expected = 255 - shown if photometric == "MONOCHROME1" else shown
    assert np.abs(to_display(film.pixels, film.window) - expected).max() <= 0.51


def test_a_modality_lut_is_applied():
    table = Dataset()
    table.add_new("LUTDescriptor", "US", [4096, 0, 16])
    table.add_new("LUTData", "OW", (np.arange(4096) ** 2 // 256).astype("<u2").tobytes())
    film = read_image(dicom(ModalityLUTSequence=[table]))
    assert np.array_equal(film.pixels, ramp().astype(int) ** 2 // 256)


@pytest.mark.parametrize(("centre", "width"), [(30_000, 100), (2000, 0), (128, 2), (0, 500_000)])
def test_a_window_that_misses_the_pixels_is_replaced(centre, width):
    film = read_image(dicom(WindowCenter=centre, WindowWidth=width))
    assert film.window == pytest.approx((0, 4095), abs=30)


IMAGER = {"ImagerPixelSpacing": [0.2, 0.1]}
MAGNIFIED = {**IMAGER, "EstimatedRadiographicMagnificationFactor": 1.25}


@pytest.mark.parametrize(
    ("tags", "spacing", "source"),
    [
        pytest.param(IMAGER, (0.1, 0.2), "detector", id="OHIF #1490"),
        ({**IMAGER, "PixelSpacing": [0.2, 0.1]}, (0.1, 0.2), "detector"),
        ({**IMAGER, "PixelSpacing": [0, 0]}, (0.1, 0.2), "detector"),
        ({**IMAGER, "PixelSpacing": [1, 1]}, (0.1, 0.2), "detector"),
        ({**IMAGER, "EstimatedRadiographicMagnificationFactor": 0}, (0.1, 0.2), "detector"),
        (MAGNIFIED, (0.08, 0.16), "magnification_corrected"),
        ({**MAGNIFIED, "PixelSpacing": [0.2, 0.1]}, (0.08, 0.16), "magnification_corrected"),
        ({**MAGNIFIED, "PixelSpacing": [0.18, 0.09]}, (0.09, 0.18), "calibrated"),
        (
            {**IMAGER, "PixelSpacing": [0.2, 0.1], "PixelSpacingCalibrationType": "FIDUCIAL"},
            (0.1, 0.2),
            "calibrated",
        ),
        ({"PixelSpacing": [0.3, 0.4]}, (0.4, 0.3), "pixel_spacing"),
        ({"PixelSpacing": [1, 1], "Modality": "CT"}, (1, 1), "pixel_spacing"),
        ({"PixelSpacing": [1, 1]}, None, "none"),
        ({"PixelSpacing": [-0.1, 0.1]}, None, "none"),
        ({"PixelSpacing": None}, None, "none"),
    ],
)
def test_spacing_comes_from_the_best_source_with_x_second(tags, spacing, source):
    film = read_image(dicom(**tags))
    assert (film.spacing, film.spacing_source) == (pytest.approx(spacing), source)


def test_spacing_with_decimal_commas_is_understood():
    data = dicom(PixelSpacing=["0.25", "0.125"]).replace(b"0.25\\0.125", b"0,25\\0,125")
    assert read_image(data).spacing == (0.125, 0.25)


def test_only_the_allowed_tags_are_kept():
    film = read_image(
        dicom(
            PatientName="Secret^Name",
            PatientID="secret-id",
            ResponsiblePerson="Secret^Owner",
            StudyDescription="Secret knee",
            PatientBirthDate="20150101",
            StudyDate="20200702",
            PatientSex="F",
            PatientWeight="31.5",
            PatientBreedDescription="Labrador",
            Laterality="L",
            BurnedInAnnotation="YES",
        )
    )
    assert film.metadata == {
        "age": 5.5,
        "sex": "female",
        "side": "left",
        "weight": 31.5,
        "breed": "Labrador",
        "modality": "CR",
    }
    assert film.burned_in
    assert film.identifiers.patient_id == "secret-id"
    assert "secret" not in repr(film).lower()


@pytest.mark.parametrize(("age", "years"), [("018M", 1.5), ("064Y", 64), ("103Y", 90)])
def test_age_is_in_years_and_stops_at_ninety(age, years):
    assert read_image(dicom(PatientAge=age)).metadata["age"] == years


def test_a_pseudonym_depends_on_the_key_the_kind_and_the_issuer():
    one = pseudonym(b"key", "patient", "ab12", "North")
    assert one == pseudonym(b"key", "patient", " AB12 ", "north")
    assert one != pseudonym(b"other", "patient", "ab12", "North")
    assert one != pseudonym(b"key", "accession", "ab12", "North")
    assert one != pseudonym(b"key", "patient", "ab12", "South")


@pytest.mark.parametrize(
    "text", ["", "0000", "Anonymous", "ANONYMIZED", "anon", "N/A", "NO_ID", "-"]
)
def test_a_placeholder_is_told_from_a_numbered_id(text):
    assert is_placeholder(text)
    assert not is_placeholder(text + "17")


CODECS = {
    uid.JPEGLosslessSV1: partial(imagecodecs.jpeg8_encode, lossless=True),
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: partial(imagecodecs.jpeg2k_encode, level=0, codecformat="j2k"),
}


def test_lossless_jpeg_restores_the_sign_of_fewer_than_sixteen_bits():
    signed = ramp(dtype=np.int16) - 2048
    stream = CODECS[uid.JPEGLosslessSV1](signed.view(np.uint16) & 0xFFF, bitspersample=12)
    assert np.array_equal(
        read_image(compressed(stream, uid.JPEGLosslessSV1, signed)).pixels, ramp()
    )


@pytest.mark.parametrize(
    ("syntax", "coded_as"), [(uid.JPEGLSLossless, np.uint16), (uid.JPEG2000Lossless, np.int16)]
)
def test_other_codecs_keep_negative_values(syntax, coded_as):
    signed = ramp(dtype=np.int16) - 2048
    film = read_image(compressed(CODECS[syntax](signed.view(coded_as)), syntax, signed, bits=16))
    assert np.array_equal(film.pixels, ramp())


@pytest.mark.parametrize("syntax", CODECS)
def test_compressed_colour_keeps_its_grey(syntax):
    colour = np.dstack([noise()] * 3)
    spaces = {"colorspace": "RGB", "outcolorspace": "RGB"} if syntax == uid.JPEGLosslessSV1 else {}
    data = compressed(CODECS[syntax](colour, **spaces), syntax, colour, photometric="RGB", bits=8)
    assert np.array_equal(read_image(data).pixels, noise())


def test_a_huge_declared_size_is_refused():
    with pytest.raises(InputError, match="60,000 × 60,000 pixels; the limit"):
        read_image(dicom(Rows=60_000, Columns=60_000))


@pytest.mark.parametrize(
    ("kind", "syntax"), [("JPEG", uid.JPEGBaseline8Bit), ("JPEG2000", uid.JPEG2000Lossless)]
)
def test_a_codestream_larger_than_the_tags_is_not_decoded(kind, syntax):
    with pytest.raises(InputError, match="differ in size"):
        read_image(compressed(picture(noise(height=90), kind), syntax, noise(), bits=8))


def test_a_cut_codestream_in_a_whole_file_is_refused():
    stream = imagecodecs.jpeg8_encode(noise(), lossless=True)
    with pytest.raises(InputError, match="truncated"):
        read_image(compressed(stream[:-200], uid.JPEGLosslessSV1, noise(), bits=8))


def test_a_deflated_file_that_expands_hugely_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    dataset = dicom_dataset(np.zeros((1000, 1000), np.uint16))
    dataset.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    with pytest.raises(InputError, match="unpacks to more than"):
        read_image(saved(dataset))


def test_video_is_refused_by_name():
    with pytest.raises(InputError, match=r"MPEG2.*not supported"):
        read_image(compressed(b"\0\0", uid.MPEG2MPML))


def test_an_enhanced_object_has_its_frames_own_spacing_and_window():
    def groups(sequence, **tags):
        (item := Dataset()).update(tags)
        (holder := Dataset()).update({sequence: [item]})
        return holder

    content = dicom(
        np.stack([ramp(), ramp()]),
        SharedFunctionalGroupsSequence=[
            groups("FrameVOILUTSequence", WindowCenter=2000, WindowWidth=2000)
        ],
        PerFrameFunctionalGroupsSequence=[
            groups("PixelMeasuresSequence", PixelSpacing=[0.4, x]) for x in (0.1, 0.2)
        ],
    )
    image = read_image(content, frame=2)
    assert (image.spacing, image.window) == ((0.2, 0.4), (1000, 2999))
