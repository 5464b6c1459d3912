import json
from pathlib import Path

import pytest
from pictures import FACE, SECOND_FACE, couple, is_gone, opened, portrait, put

HEADER = "file,x,y,width,height\n"
BOX = [10, 200, 40.5, 50]


@pytest.fixture
def boxes(cli):
    """Hides `inputs` with this list, and gives each picture's boxes from the report."""

    def run(text, name="faces.csv", inputs=("in",)):
        Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
        options = ["--faces", name, "--report", "r.json", "--overwrite"]
        finished = cli("hide", *inputs, "-o", "out/", *options)
        if finished.code:
            return finished.err
        files = json.loads(Path("r.json").read_text())["files"]
        return {
            f["input"]: [x["box"] for x in f["faces"] if x["origin"] == "manual"] for f in files
        }

    put("in/é.png")
    return run


def test_a_detected_list_gives_the_same_output_and_can_be_edited(cli):
    put("in/two.png", couple())
    assert cli("detect", "in", "-o", "faces.json").code == 0
    assert cli("detect", "in").out == Path("faces.json").read_text()
    cli("hide", "in", "-o", "direct", "--seed", 1)
    cli("hide", "in", "-o", "listed", "--seed", 1, "--faces", "faces.json")
    assert Path("direct/two.png").read_bytes() == Path("listed/two.png").read_bytes()

    document = json.loads(Path("faces.json").read_text())
    faces = document["files"][0]["faces"]
    min(faces, key=lambda face: face["box"])["hide"] = False
    faces.append({"box": BOX})
    Path("faces.json").write_text(json.dumps(document))
    cli("hide", "in", "-o", "edited", "--faces", "faces.json")
    gone = [is_gone(couple(), opened("edited/two.png"), box) for box in (FACE, SECOND_FACE, BOX)]
    assert gone == [False, True, True]


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "é.png,10,200,40.5,50",
        "\ufeffFile Name;X (px);Y (px);W;H\r\n\r\né.png;10;200;40,5;50\r\n;;;;\r\n",
        "Boxes from March\n\nh\tw\ty\tx\timage\n50\t40.5\t200\t10\tin\\é.png\n",
        'sep=,\nfile, x, y, w, h, note\n"./in/e\u0301.PNG" , 10, 200, 40.5, 50, "a, b"\n',
        "filename,width,height,class,xmin,ymin,xmax,ymax\ré.png,256,288,face,10,200,50.5,250\r",
    ],
)
def test_csv_as_people_save_it(boxes, text):
    assert boxes(text) == {"in/é.png": [BOX]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("é.png,1,2,30,40", "no header row"),
        (HEADER + "é.png,1,2,thirty,40", "line 2: 'thirty' is not a number"),
        (HEADER + "é.png,1,2,30", "line 2: '' is not a number"),
        (HEADER + "é.png,1,2,30,5,40", "more cells than the header"),
        (HEADER + 'é.png,"1,200",2,30,40', "thousands or decimals"),
        (HEADER + "é.png,0.1,0.2,0.3,0.4", "fractions of the picture"),
        (HEADER + "é.png,1,2,-30,40", "has no area"),
        (HEADER + "é.png,nan,2,30,40", "not within any picture"),
        (HEADER + "é.png,300,2,30,40", "lies outside it"),
        (HEADER + "e.png,1,2,30,40", "e.png, which is not among the inputs"),
        (HEADER + "é.png,1,2,30,40\ne.png,1,2,30,40", "e.png, which is not among the inputs"),
        (HEADER + ".,1,2,30,40", "empty file name"),
        (HEADER + "a\0.png,1,2,30,40", "not among the inputs"),
        ((HEADER + "é.png,1,2,30,40").encode("latin-1"), "Save it as UTF-8"),
    ],
)
def test_a_wrong_list_writes_nothing_and_names_the_cause(boxes, text, cause):
    assert cause in boxes(text)
    assert not Path("out").exists()


def coco(categories, width=256):
    return json.dumps(
        {
            "images": [{"id": 7, "file_name": "é.png", "width": width, "height": 288}],
            "categories": [{"id": i, "name": name} for i, name in enumerate(categories)],
            "annotations": [
                {"image_id": 7, "category_id": i, "bbox": box} for i, box in enumerate([BOX, FACE])
            ],
        }
    )


def test_coco_takes_face_categories_or_else_all(boxes):
    assert boxes(coco(["Human face", "surface"]), "c.json") == {"in/é.png": [BOX]}
    assert boxes(coco(["person", "guest"]), "c.json") == {"in/é.png": [BOX, list(FACE)]}


def test_a_list_made_for_another_size_is_refused(boxes):
    assert "is 256x288 when upright" in boxes(coco(["face"], width=512), "c.json")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ('"faces": [{"box": [1, 2, 30]}]', "files.0.faces.0.box"),
        ('"faces": [{"box": [1, 2, 30, 40], "frme": 1}]', "frme"),
        ('"faces": [{"box": [1, 2, 30, 40], "frame": 1}]', "has no frame 1"),
        ('"faces": [{"box": [1, 2, 30, 40]}], "faces": []', "given twice"),
    ],
)
def test_slips_in_a_hand_edited_list_are_caught(boxes, entry, cause):
    text = f'{{"format": "faceveil-faces", "version": 1, "files": [{{"file": "é.png", {entry}}}]}}'
    assert cause in boxes(text, "faces.json")


def test_pictures_that_a_list_omits_are_searched(boxes):
    put("in/sub/é.png")
    assert boxes(HEADER + "é.png,10,200,40.5,50") == {"in/é.png": [BOX], "in/sub/é.png": []}
    assert is_gone(portrait(), opened("out/sub/é.png"))


def test_one_file_takes_its_own_entry_from_a_whole_folders_list(boxes):
    put("in/sub/é.png")
    text = HEADER + "é.png,1,2,30,40\nsub/é.png,10,200,40.5,50"
    assert boxes(text, inputs=["in/sub/é.png"]) == {"in/sub/é.png": [BOX]}


def test_a_name_that_fits_two_pictures_is_refused(boxes):
    put("in/a/x.png"), put("in/b/x.png")
    assert "could be in/a/x.png or in/b/x.png" in boxes(HEADER + "x.png,1,2,30,40")


def test_boxes_without_frames_cover_every_frame(boxes):
    later = portrait().rotate(1)
    put("in/é.png", save_all=True, append_images=[later])
    assert boxes(HEADER + "é.png,10,200,40.5,50") == {"in/é.png": [BOX, BOX]}
