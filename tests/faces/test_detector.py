import cv2
import numpy as np
import pytest
from pictures import FACE, SECOND_FACE, couple, inside, portrait, scenery

import faceveil
from faceveil.faces import sightings
from faceveil.faces.bridge import bridged
from faceveil.faces.sweep import _spans
from faceveil.faces.yunet import open_scanner

SOLID = faceveil.Hider(method="solid")


def marked():
    """The portrait, with a fourth channel that marks the face."""
    mark = np.zeros((288, 256), np.uint8)
    mark[inside(FACE)] = 255
    return np.dstack([portrait(), mark])


def scaled(picture, scale):
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=method)


def in_scenery(picture, width, height, x, y):
    canvas = np.dstack([scenery(width, height), np.zeros((height, width), np.uint8)])
    canvas[y : y + picture.shape[0], x : x + picture.shape[1]] = picture
    return canvas


CASES = {
    "close-up": lambda p: scaled(p[inside(FACE)], 9),
    "thumbnail": lambda p: scaled(p[inside(FACE, 10)], 0.35),
    "sideways": lambda p: np.rot90(p),
    "other way": lambda p: np.rot90(p, 3),
    "upside down": lambda p: np.rot90(p, 2),
    "tilted": lambda p: cv2.warpAffine(p, cv2.getRotationMatrix2D((123, 120), 45, 1), (256, 288)),
    "dark": lambda p: p // np.array([14, 14, 14, 1], np.uint8),
    "backlit": lambda p: in_scenery(p // np.array([7, 7, 7, 1], np.uint8), 900, 600, 300, 99),
    "cut by the edge": lambda p: p[:, 108:],
    "small in a large photo": lambda p: in_scenery(scaled(p, 0.25), 3600, 2400, 2900, 1700),
    "on a seam between tiles": lambda p: in_scenery(scaled(p, 0.4), 3000, 600, 1450, 200),
    "small and sideways": lambda p: in_scenery(np.rot90(scaled(p, 0.3)), 1000, 700, 600, 300),
}


@pytest.mark.parametrize("case", CASES)
def test_hard_faces_are_covered(case):
    picture = CASES[case](marked())
    output = SOLID.hide(picture[..., :3] | 1).pixels
    assert (output[picture[..., 3] > 128] == 0).mean() > 0.98


def test_each_face_is_found_once():
    faces = sorted(faceveil.detect(couple()), key=lambda face: face.box.x)
    overlaps = [
        f.box.overlap(faceveil.Box(*b)) for f, b in zip(faces, (FACE, SECOND_FACE), strict=True)
    ]
    assert min(overlaps) > 0.75


@pytest.mark.parametrize("size", [(320, 240), (1, 1), (1, 900), (3000, 2)])
def test_a_picture_of_no_one_is_left_alone(size):
    assert (SOLID.hide(scenery(*size)).pixels == scenery(*size)).all()


def test_a_turned_face_knows_which_way_is_down():
    (face,) = faceveil.detect(np.rot90(portrait()))
    assert face.down[0] > 0.9


def test_sensitivity_only_adds_faces():
    crowd = cv2.blur(np.vstack([np.tile(scaled(np.array(couple()), 0.16), (1, 4, 1))] * 3), (3, 3))
    counts = [len(faceveil.detect(crowd, sensitivity=level)) for level in (0, 0.5, 1)]
    assert counts == sorted(counts)
    assert counts[0] < counts[2]


@pytest.mark.parametrize("length", [1, 80, 1280, 1281, 2480, 2481, 12_345])
def test_tiles_cover_the_picture_and_overlap(length):
    starts, stops = np.array(_spans(length)).T
    assert starts[0] == 0
    assert stops[-1] == length
    assert (stops[:-1] - starts[1:] >= 80).all()
    assert (stops - starts <= 1280).all()


def test_yuface_gives_the_same_through_its_public_wrapper():
    pytest.importorskip("yuface")
    from faceveil.faces.yuface_scanner import YufaceScanner

    scanner, picture = YufaceScanner(), np.array(couple())
    direct = scanner.scan(picture, 0.5)
    scanner._library = None
    assert len(direct) == 2
    assert (scanner.scan(picture, 0.5) == direct).all()


def test_landmarks_lie_in_order_inside_the_box():
    (row,) = open_scanner().scan(np.array(portrait()), 0.7)
    eye, other_eye, nose, lip, other_lip = points = row[4 : sightings.SCORE].reshape(5, 2)
    assert ((points > row[:2]) & (points < row[2:4])).all()
    assert eye[0] < nose[0] < other_eye[0]
    assert eye[1] < nose[1] < min(lip[1], other_lip[1])


def test_a_frame_that_the_detector_missed_is_bridged():
    face = faceveil.Face(FACE, origin="detected")
    filled = bridged([[face], [], [face], [], [], [], []])
    assert [[f.origin[0] for f in faces] for faces in filled] == [*map(list, "didiii"), []]
