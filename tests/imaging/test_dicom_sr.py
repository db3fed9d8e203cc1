import io
import shutil
import subprocess
from contextlib import suppress
from dataclasses import replace

import highdicom
import pydicom
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphometry.errors import InputError
from morphometry.formats import dicom_sr
from morphometry.formats.files import File
from morphometry.formats.records import Context, Dataset, Film, Record, Value
from morphometry.marks import Spacing
from tests.imaging.files import dicom, saved

INPUTS = {
    "sella": "point",
    "a_landmark_with_a_long_key": "point",
    "plateau": "line",
    "femur": "outline",
    "head": "circle",
}
RECORD = Record(
    case="knee/ü 1",
    reader="Reader ^1 é",
    round=2,
    mode="assisted",
    seconds=12.5,
    marks={
        "sella": {"points": [[1234.567, 0.125]], "origin": "corrected"},
        "a_landmark_with_a_long_key": {"points": []},
        "plateau": {"points": [[1.1, 2.2], [3.3, 4.4]]},
        "femur": {"points": [[1.0, 1.0], [9.0, 1.5], [5.0, 8.0]]},
        "head": {"points": [[50.1, 60.2]], "radius": 7.3},
    },
    values={
        "slope": Value(-1 / 3, "°"),
        "length": Value(412.5, "mm"),
        "saw": Value("24 mm"),
        "ratio": Value(None, note="the points coincide"),
    },
    answers={"side": "left", "grade": 2.0},
)


def written(record=RECORD, spacing=None):
    film = Film(record.case, 2000, 2400, spacing, records=[record])
    (entry,) = dicom_sr.write(Dataset("Study", INPUTS, lambda: iter([film])))
    return b"".join(entry.chunks)


def read(content):
    (record,) = dicom_sr.read(File("report.dcm", content), Context())
    return replace(record, where="")


@pytest.mark.parametrize("spacing", [None, Spacing(0.1, 0.2), Spacing(0.2, 0.1)])
@pytest.mark.parametrize("source", ["reader", "model", "consensus"])
def test_a_record_comes_back_whole(spacing, source):
    record = replace(RECORD, source=source)
    assert read(written(record, spacing)) == replace(record, values={})


def test_values_without_marks_come_back():
    record = replace(RECORD, marks={})
    assert read(written(record)) == record


def test_highdicom_finds_the_regions_and_the_measurements():
    report = highdicom.sr.srread(io.BytesIO(written())).content

    regions = {g.tracking_identifier: g.roi for g in report.get_planar_roi_measurement_groups()}
    assert regions["sella"].value[0] == pytest.approx([1234.567, 0.125])
    assert regions["femur"].value.tolist() == [[1, 1], [9, 1.5], [5, 8], [1, 1]]
    assert regions["head"].value.ravel() == pytest.approx([50.1, 60.2, 57.4, 60.2])
    groups = {g.tracking_identifier: g for g in report.get_image_measurement_groups()}
    measured = [
        (m.name.meaning, m.value, m.unit.value) for m in groups["Measurements"].get_measurements()
    ]
    assert measured == [("slope", pytest.approx(-1 / 3), "deg"), ("length", 412.5, "mm")]


@pytest.mark.parametrize(
    ("tool", "good", "bad"),
    [("dciodvfy", "ComprehensiveSR", "Error"), ("dsrdump", "sella", ("E:", "F:"))],
)
@pytest.mark.parametrize("source", ["reader", "model"])
def test_outside_validators_find_no_error(tmp_path, tool, good, bad, source):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    (path := tmp_path / "report.dcm").write_bytes(written(replace(RECORD, source=source)))
    result = subprocess.run([tool, path], capture_output=True, errors="replace", check=False)
    output = result.stdout + result.stderr
    assert good in output
    assert [line for line in output.splitlines() if line.startswith(bad)] == []


def test_the_uid_follows_the_content():
    def instance(record):
        return pydicom.dcmread(io.BytesIO(written(record))).SOPInstanceUID

    assert instance(RECORD) == instance(RECORD) != instance(replace(RECORD, marks={}))


def test_other_dicom_files_are_refused():
    foreign = pydicom.dcmread(io.BytesIO(written()))
    foreign.Manufacturer = "Another"
    with pytest.raises(InputError, match=r"report\.dcm: only DICOM reports that Fiducial wrote"):
        read(saved(foreign))
    with pytest.raises(InputError, match="not a report"):
        read(dicom())
    with pytest.raises(InputError, match="cut short"):
        read(written()[:-2000])


@pytest.fixture(scope="module")
def report():
    return written()


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=100, derandomize=True, deadline=None)
@given(offset=st.integers(0, 20_000), value=st.integers(0, 255))
def test_a_damaged_report_is_read_or_refused(report, offset, value):
    data = bytearray(report)
    data[offset % len(data)] = value
    with suppress(InputError):
        assert len(read(bytes(data)).marks) <= len(INPUTS)
