"""Files that other tools wrote, and our files as other tools read them."""

import csv
import json

import pytest
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from morphometry.errors import InputError
from morphometry.formats.labels import files_at, read_all
from morphometry.formats.records import Context
from tests.formats.samples import context, films, read, written
from tests.public_data import public


def read_public(name, using=None):
    return list(read_all(files_at(public(name)), using or Context()))


def test_label_studio_percentages_become_the_expected_pixels():
    records = read_public("files/labels/label_studio_keypoints.json")
    with public("files/labels/label_studio_keypoints.expected.csv").open() as file:
        expected = {
            (row["case"], row["reader"], row["landmark"]): [[float(row["x"]), float(row["y"])]]
            for row in csv.DictReader(file)
        }
    assert expected == {
        (record.case, record.reader, key): mark["points"]
        for record in records
        if record.source == "reader"
        for key, mark in record.marks.items()
    }
    assert [(r.case, r.reader) for r in records if r.source == "model"] == [
        ("001.jpg", "example-model")
    ]


def test_label_studio_ordinary_export_names_readers_by_number():
    using = Context()
    records = read_public("files/labels/label_studio_keypoints_plain.json", using)
    assert {record.reader for record in records} == {"user-1", "user-2"}
    assert using.skipped == {"predictions that the file gives by number only": 1}


def test_a_label_studio_annotation_made_from_a_prediction_is_assisted():
    value = {"x": 50, "y": 10, "keypointlabels": ["tip"]}
    result = [{"value": value, "origin": "prediction-changed"}]
    task = {"data": {"img": "s3://films/001.png?token=1"}, "annotations": [{"result": result}]}
    [record] = read("tasks.json", json.dumps([task]))
    assert record.mode == "assisted"
    assert record.marks == {"tip": {"points": [[100, 30]], "origin": "corrected"}}


def test_coco_keypoints_equal_what_pycocotools_reads():
    coco = COCO(public("files/labels/coco_keypoints_fly.json"))
    names = coco.cats[1]["keypoints"]
    expected = {
        coco.imgs[annotation["image_id"]]["file_name"]: {
            name: {"points": [annotation["keypoints"][3 * n : 3 * n + 2]]}
            for n, name in enumerate(names)
        }
        for annotation in coco.anns.values()
    }
    records = read_public("files/labels/coco_keypoints_fly.json")
    assert {record.case: record.marks for record in records} == expected


def test_pycocotools_loads_masks_and_scores_our_export(tmp_path):
    path = tmp_path / "annotations.json"
    path.write_bytes(written("coco")["annotations.json"])
    coco = COCO(path)
    [outline] = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds("bone")))
    assert coco.annToMask(outline).sum() == outline["area"] == 40 * 30
    first = coco.anns[1]
    assert first["keypoints"] == [10.125, 20.0625, 2, 0, 0, 0, 0, 300, 2]

    points = coco.loadAnns(coco.getAnnIds(catIds=1))
    found = [{key: a[key] for key in ("image_id", "category_id", "keypoints")} for a in points]
    scoring = COCOeval(coco, coco.loadRes([one | {"score": 1} for one in found]), "keypoints")
    scoring.params.catIds = [1]
    scoring.params.kpt_oks_sigmas = scoring.params.kpt_oks_sigmas[:3]
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_cvat_skeleton_points_that_are_outside_are_not_visible():
    using = context(dict.fromkeys("1234", "point"))
    first, second = read_public("files/labels/cvat_images_points_skeleton.xml", using)
    assert (first.case, first.size) == ("img0.jpg", (8, 8))
    assert [mark["points"] for mark in first.marks.values()] == [[], [[2, 2]], [[3, 3]], [[4, 4]]]
    assert [mark["points"] for mark in second.marks.values()] == [[[3, 3]], [[4, 4]], [], [[6, 6]]]
    assert using.skipped.total() == 4


def test_labelme_shapes_that_the_protocol_cannot_use_are_counted():
    using = context({"point": "point", "circle": "circle"})
    [record] = read_public("files/labels/labelme_primitives.json", using)
    assert record.marks == {
        "point": {"points": [[345, 174]]},
        "circle": {"points": [[195, 84]], "radius": pytest.approx((30**2 + 41**2) ** 0.5)},
    }
    assert using.skipped.total() == 6


def test_a_labelme_folder_is_read_past_its_images():
    records = read_public("data/long_legs/test")
    assert len(records) == 25
    assert all(set(record.marks) == {"femur", "tibia"} for record in records)


def test_yolo_labels_are_shares_of_the_image_in_their_splits_folder():
    def one_each():
        first, second = films()
        del first.records[1:]
        return first, second

    files = written("yolo", one_each)
    assert yaml.safe_load(files["data.yaml"])["kpt_shape"] == [3, 3]
    numbers = [float(number) for number in files["labels/test/001.txt"].split()]
    assert numbers[5:] == [0.050625, 0.066875, 2, 0, 0, 0, 0, 1, 2]
    assert all(0 <= number <= 1 for number in numbers[1:5])
    assert "labels/train/002.txt" in files


@pytest.mark.parametrize(
    ("system", "units", "position"),
    [("LPS", "mm", [1, 4, 0]), ("RAS", "mm", [-1, -4, 0]), ("LPS", "um", [1000, 4000, 0])],
)
def test_slicer_millimetres_count_from_the_first_pixels_centre(system, units, position):
    points = [
        {"label": "tip", "position": position},
        {"label": "base", "position": "", "positionStatus": "missing"},
        {"label": "notch", "position": [0, 0, 0], "positionStatus": "undefined"},
    ]
    markup = {"type": "Fiducial", "coordinateSystem": system, "coordinateUnits": units}
    [record] = read("001/F.mrk.json", json.dumps({"markups": [markup | {"controlPoints": points}]}))
    assert record.case == "001"
    assert record.marks == {"tip": {"points": [[10.5, 20.5]]}, "base": {"points": []}}


def test_tps_counts_y_from_the_bottom_and_takes_the_protocols_order():
    text = "lm=3\r\n10,5 290,0\r\n-1 -1\r\n5 0\r\nIMAGE=001.jpg\r\nID=0\r\nSCALE=0,1\r\n"
    [record] = read("fish.TPS", text)
    assert [mark["points"] for mark in record.marks.values()] == [[[10.5, 10]], [], [[5, 300]]]
    assert written("tps")["landmarks.tps"].startswith(b"LM=3\n10.125 279.9375\n-1 -1\n0.0 0.0\n")


def test_tps_with_another_number_of_landmarks_is_refused():
    with pytest.raises(InputError, match="line 1: has 1 landmarks, where the protocol has 3"):
        read("a.tps", "LM=1\n1 2\nID=001\n")
