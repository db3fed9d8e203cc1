import pytest

from morphometry.formats.registry import FORMATS
from morphometry.formats.rows import landmark_csv
from tests.formats.samples import INPUTS, case_of, films, read, written


def summary(records, kinds=("point", "line", "outline", "circle")):
    return {
        (case_of(record.case), record.reader, record.round, record.mode, record.source): {
            key: mark for key, mark in record.marks.items() if INPUTS[key] in kinds
        }
        for record in records
    }


@pytest.mark.parametrize("name", ["coco", "cvat", "label-studio", "labelme", "slicer", "tps"])
def test_a_format_gives_back_every_digit_and_not_visible(name):
    returned = [r for path, content in written(name).items() for r in read(path, content)]
    original = [record for film in films() for record in film.records]
    assert summary(returned) == summary(original, FORMATS[name].kinds)


def test_the_landmark_table_gives_back_everything():
    original = [record for film in films() for record in film.records]
    assert summary(read("a.csv", b"".join(landmark_csv(original)))) == summary(original)


@pytest.mark.parametrize("name", ["coco", "cvat", "label-studio", "labelme", "slicer", "tps"])
@pytest.mark.parametrize("source", ["consensus", "model"])
def test_the_consensus_and_models_never_come_back_as_readers(name, source):
    def relabelled():
        film = films()[1]
        film.records[0].source = source
        return [film]

    [(path, content)] = written(name, relabelled).items()
    assert [record.source for record in read(path, content)] == [source]


def test_a_format_says_which_inputs_it_leaves_out():
    assert FORMATS["coco"].losses(INPUTS)[0] == (
        "It has no lines or circles, so these are left out: cortex, head."
    )
    assert not any("It has no" in loss for loss in FORMATS["coco"].losses({"tip": "point"}))
