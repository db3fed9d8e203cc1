import io
import json

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

# Shrout and Fleiss (1979), table 2, whose ICC(2,1) is 0.29.
ROWS = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
WIDE = [["case", "a", "b", "c", "<d>"], *([f"c{at}", *row] for at, row in enumerate(ROWS))]
CSV = "\n".join(",".join(map(str, row)) for row in WIDE)


def command(*arguments):
    out = io.StringIO()
    call_command("agreement", *map(str, arguments), stdout=out)
    return out.getvalue()


def test_the_command_reads_a_workbook_and_prints_json(tmp_path):
    book = openpyxl.Workbook()
    for row in WIDE:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    result = json.loads(command(tmp_path / "t.xlsx", "--json"))
    assert result["inter"]["icc"] == pytest.approx(0.29, abs=0.005)
    assert (result["cases"], result["readers"], len(result["pairs"])) == (6, 4, 6)


def test_the_command_prints_words_by_default(tmp_path):
    (tmp_path / "t.csv").write_text(CSV)
    assert "ICC 0.29, 95% CI 0.02 to 0.76" in " ".join(command(tmp_path / "t.csv").split())


def test_json_of_several_measurements_needs_a_choice(tmp_path):
    (tmp_path / "t.csv").write_text("case,reader,measurement,value\nc,a,x,1\nc,a,y,2\n")
    with pytest.raises(CommandError, match="--measurement"):
        command(tmp_path / "t.csv", "--json")
    assert json.loads(command(tmp_path / "t.csv", "--json", "--measurement", "Y"))["label"] == "y"


def upload(client, text, **fields):
    table = SimpleUploadedFile("t.csv", text.encode())
    return client.post(reverse("analysis:agreement"), {"table": table, **fields})


def test_the_page_gives_the_same_and_keeps_text_as_text(reader, client_of):
    text = upload(client_of(reader), CSV, unit="mm", threshold=5).text
    assert "ICC 0.29, 95% CI 0.02 to 0.76" in text
    assert "&gt; 5 mm" in text
    assert "<d>" not in text


def test_the_page_names_the_row_of_a_bad_cell(reader, client_of):
    assert "t.csv, row 8" in upload(client_of(reader), CSV + "\nc9,1,two,3,4").text


def test_the_page_sends_a_huge_panel_to_the_command(reader, client_of):
    text = "case" + "".join(f",r{at}" for at in range(60)) + "\nc1" + ",1" * 60
    assert "use the command" in upload(client_of(reader), text).text


def test_the_page_needs_an_account(client, db):
    assert upload(client, CSV).status_code == 302
