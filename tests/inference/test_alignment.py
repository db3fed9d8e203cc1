import numpy as np
import pytest

from inference.alignment import align
from inference.films import Film
from inference.frames import angle_of, apply, is_mirrored, scale_of, similarity
from inference.layout import side_partners
from inference.traces import moved
from morphometry.errors import InputError

FILM = Film(np.random.default_rng(0).random((32, 32)))
LATERAL = {"a": [[0, -0.3]], "b": [[0.2, -0.2]], "c": [[0, 0.3]], "d": [[-0.05, 0.1]]}
FRONTAL = {
    "hip_left": [[0.2, -0.3]],
    "hip_right": [[-0.21, -0.3]],
    "knee_left": [[0.1, 0.3]],
    "knee_right": [[-0.1, 0.31]],
}


def aligned(shape, poses, kinds=None):
    films = [(str(index), FILM, moved(shape, pose)) for index, pose in enumerate(poses)]
    return align(films, dict.fromkeys(shape, "point") | (kinds or {}), {key: key for key in shape})


def test_films_are_brought_into_the_pose_that_most_have():
    odd = similarity(1.2, 2.0, (0.1, 0), mirrored=True)
    films = aligned(LATERAL, [odd, similarity(), similarity()])
    assert [is_mirrored(sample.pose) for sample in films.samples] == [True, False, False]
    assert angle_of(films.samples[0].pose) == pytest.approx(2.0, abs=0.01)
    np.testing.assert_allclose(films.slots, [np.vstack([*LATERAL.values()])] * 3, atol=0.005)


def test_a_frontal_view_is_never_mirrored_but_learns_from_its_mirror_image():
    films = aligned(FRONTAL, [similarity()])
    original, twin = films.samples
    assert not films.may_mirror
    on_film = apply(twin.pose, twin.traces["hip_left"])
    np.testing.assert_allclose(on_film, FRONTAL["hip_right"], atol=1e-9)
    np.testing.assert_allclose(twin.traces["hip_left"], original.traces["hip_left"], atol=0.03)


def test_lopsided_anatomy_has_no_mirror_image_to_learn_from():
    films = aligned(FRONTAL | {"apex": [[0.15, 0]]}, [similarity()])
    assert len(films.samples) == 1


def test_sides_that_overlap_on_a_lateral_view_may_be_mirrored():
    shape = LATERAL | {"gonion_left": [[0.1, 0.1]], "gonion_right": [[0.11, 0.1]]}
    assert aligned(shape, [similarity()]).may_mirror


def test_slots_do_not_depend_on_where_and_which_way_a_reader_drew():
    line = np.array([[0.3, 0], [0.3, 0.1], [0.35, 0.3]])
    outline = np.array([[-0.3, 0], [-0.2, 0], [-0.1, 0.3], [-0.25, 0.2], [-0.3, 0.25]])
    readings = [(line, outline), (line[::-1], np.roll(outline[::-1], 2, axis=0))]
    films = [("", FILM, moved(LATERAL | {"l": a, "o": b}, np.eye(3))) for a, b in readings]
    kinds = dict.fromkeys(LATERAL, "point") | {"l": "line", "o": "outline"}
    first, second = align(films, kinds, {key: key for key in kinds}).slots
    np.testing.assert_allclose(first, second, atol=0.005)


BONE = np.array([[0, -0.3], [0.12, -0.27], [0.03, -0.2], [0.04, 0.1], [-0.05, 0.1], [-0.04, -0.25]])
CURVES = {
    "one outline": {"bone": BONE},
    "two outlines": {"bone": BONE, "next": BONE * (1, 0.7) + (0, 0.35)},
    "one bent line": {"line": np.array([[0, -0.3], [0, 0.2], [0.15, 0.3]])},
    "two straight lines": {
        "line": np.array([[-0.1, -0.23], [0.1, -0.17]]),
        "line2": np.array([[-0.1, 0.22], [0.1, 0.18]]),
    },
}


def poses_found(shapes, poses):
    """Every film is drawn from another start, and every other one backwards."""
    kinds = {key: "line" if "line" in key else "outline" for key in shapes[0]}
    films = []
    for index, (shape, pose) in enumerate(zip(shapes, poses, strict=True)):
        drawn = {
            key: np.roll(trace, index * (kinds[key] == "outline"), axis=0)[:: (-1) ** index]
            for key, trace in shape.items()
        }
        films.append((str(index), FILM, moved(drawn, pose)))
    return [sample.pose for sample in align(films, kinds, {key: key for key in kinds}).samples]


@pytest.mark.parametrize("shape", CURVES.values(), ids=CURVES)
def test_lines_and_outlines_show_the_turn_the_size_and_the_facing(shape):
    odd = [similarity(1.2, 2.0, (0.1, 0), mirrored=True), similarity(0.8, -1.0)]
    poses = [*odd, similarity(mirrored=True), *[similarity()] * 4]
    np.testing.assert_allclose(poses_found([shape] * 7, poses), poses, atol=0.03)


def test_a_film_with_one_of_two_outlines_is_aligned_by_that_one():
    both, odd = CURVES["two outlines"], similarity(1.1, 1.0, mirrored=True)
    found = poses_found([both, both, {"bone": BONE}], [similarity(), similarity(), odd])
    np.testing.assert_allclose(found[2], odd, atol=0.03)


@pytest.mark.parametrize("key", ["ring", "line"])
def test_a_symmetric_shape_is_neither_mirrored_nor_turned_by_chance(key):
    random, around = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 20, endpoint=False)
    ring = 0.2 * np.stack([np.cos(around), np.sin(around)], axis=1)
    shape = ring if key == "ring" else np.linspace([0, -0.2], [0, 0.2], 4)
    shapes = [{key: shape + random.normal(0, 0.002, shape.shape)} for _ in range(12)]
    np.testing.assert_allclose(poses_found(shapes, [np.eye(3)] * 12), [np.eye(3)] * 12, atol=0.1)


def test_sides_are_recognised_however_they_are_written():
    partners = side_partners(["L_hip", "R_hip", "kneeLeft", "kneeRight", "l1", "leftover", "toe_r"])
    assert partners == {
        "L_hip": "R_hip",
        "R_hip": "L_hip",
        "kneeLeft": "kneeRight",
        "kneeRight": "kneeLeft",
    }


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("L4_left", "L4_right"),
        ("l4_l5_lt", "l4_l5_rt"),
        ("L4L", "L4R"),
        ("l_L4", "r_L4"),
        ("L6_tip", "R6_tip"),
        ("left_hip_left_edge", "right_hip_right_edge"),
    ],
)
def test_a_lumbar_level_is_not_a_side(left, right):
    partners = side_partners([left, right, "R4_left", "R4_right"])
    assert (partners.get(left), partners.get(right)) == (right, left)


def test_a_bright_marker_does_not_change_the_frame_of_a_padded_film():
    pixels = np.pad(np.random.default_rng(0).uniform(200, 600, (100, 100)), 50)
    pixels[70:130, 70:130] = 4000
    marked = pixels.copy()
    marked[60:70, 60:70] = 65535
    assert scale_of(Film(pixels).to_image) == pytest.approx(100)
    np.testing.assert_allclose(Film(marked).to_image, Film(pixels).to_image)


@pytest.mark.parametrize("shape", [(8, 100), (20, 2000), (50, 50, 3)])
def test_an_unreadable_shape_of_image_is_refused(shape):
    with pytest.raises(InputError):
        Film(np.zeros(shape))
