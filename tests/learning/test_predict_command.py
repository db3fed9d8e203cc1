import csv

import pytest
from django.core.management import CommandError, call_command
from PIL import Image


def test_a_bad_file_is_named_and_the_rest_are_written(lab, tmp_path, capsys):
    lab.label(x=25)
    call_command("train", lab.study.slug)
    Image.new("L", (100, 100), 150).save(tmp_path / "007.png")
    Image.new("L", (100, 100), 0).save(tmp_path / "black.png")
    (tmp_path / "broken.png").write_text("not an image")
    with pytest.raises(CommandError, match="2 of the files"):
        call_command("predict", lab.study.slug, tmp_path, "--out", tmp_path / "out.csv")
    assert "broken.png" in capsys.readouterr().err
    wrist, _ = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (wrist["case"], wrist["landmark"]) == ("007", "wrist")
    assert [float(wrist[column]) for column in ("x", "y", "uncertainty")] == [25, 20, 1.5]


def test_without_a_model_it_says_how_to_get_one(lab, tmp_path):
    with pytest.raises(CommandError, match="fiducial train"):
        call_command("predict", lab.study.slug, tmp_path, "--out", tmp_path / "out.csv")
