import csv
import io

import pytest
from django.core.management import CommandError, call_command

from morphometry.formats.records import Record
from morphometry.formats.rows import landmark_csv
from morphometry.protocols import BUILTIN_NAMES, evaluate
from tests.protocols.readings import SLOPE, builtin, drawn
from tests.protocols.test_loading import HAND


@pytest.fixture
def measure(tmp_path):
    def run(text, protocol, *options):
        (path := tmp_path / "table.csv").write_text(text)
        call_command(
            "measure", path, "--protocol", protocol, *options, stdout=(out := io.StringIO())
        )
        return list(csv.DictReader(io.StringIO(out.getvalue())))

    return run


@pytest.mark.parametrize("name", BUILTIN_NAMES)
def test_a_table_in_any_order_gives_what_single_readings_give(measure, name):
    protocol = builtin(name)
    whole, first = drawn(protocol), protocol.inputs[0].key
    readings = [whole, whole | {first: {"points": []}}, {first: whole[first]}]
    readings += (
        [SLOPE] if name == "tibial_slope" else [{k: m for k, m in whole.items() if k != first}]
    )
    records = [Record(f"{number:03}", "=a", readings[number % 4]) for number in range(260)]
    header, *lines = b"".join(landmark_csv(records)).decode().splitlines()
    rows = measure("\n".join([header, *reversed(lines)]), name, "--spacing", "1,1.1")
    expected = [
        {v["key"]: v for v in evaluate(protocol, marks, (1, 1.1))["values"]} for marks in readings
    ]
    assert len(rows) == 260 * len(protocol.measurements)
    for row in rows:
        want = expected[int(row["case"]) % 4][row["measurement"]]
        assert (row["reader"], row["unit"], row["note"]) == ("'=a", want["unit"], want["note"])
        if isinstance(want["value"], float):
            assert float(row["value"]) == pytest.approx(want["value"])
        else:
            assert row["value"] == (want["value"] or "")


def test_a_users_file_a_european_table_and_no_spacing(measure, tmp_path):
    (protocol := tmp_path / "hand.yaml").write_text(HAND)
    text = "Case;Reader;Landmark;X;Y\n007;a;Centre of the wrist;0,5;0\n007;a;Thumb-Tip;3,5;4\n"
    (row,) = measure(text, str(protocol))
    assert list(row.values())[:7] == ["007", "a", "1", "reach", "5.0", "px", ""]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1,a,tubercel,1,1", "row 3: “tubercel” is not a landmark.*“tubercle”"),
        ("1,a,Tibial tubercle,1,1", "row 2: .* spelled another way"),
        ("1,a,plateau_anterior,-1,1", "row 3: .* outside the image"),
        ("1,a,plateau_anterior,nan,1", "row 3: .* not a number"),
        ("1,a,cortex_anterior,1,1", "row 3: .* needs 2 to 5,000 rows"),
        ("1,a,circle_distal,1,1", "row 3: .* needs a radius"),
    ],
)
def test_a_bad_row_is_named(measure, line, cause):
    with pytest.raises(CommandError, match=f"table.csv, {cause}"):
        measure(f"case,reader,landmark,x,y\n1,a,tubercle,1,1\n{line}\n", "tibial_slope")
