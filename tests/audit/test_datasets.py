import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from pictures import encoded, put, scenery

import faceveil
from faceveil.audit.datasets import open_dataset
from faceveil.audit.outputs import found_in


def shown(dataset):
    return [tuple(dataset.items[i].name.as_posix() for i in pair) for pair in dataset.pairs]


@pytest.fixture
def lfw(tmp_path):
    for name in ("A_B/A_B_0001", "A_B/A_B_0012", "C/C_0001"):
        put(tmp_path / f"{name}.jpg", scenery(8, 8))
    return tmp_path


@pytest.mark.parametrize(
    "text",
    [
        "10\t300\nA_B\t1\t12\nA_B\t1\tC\t1\n",
        "\ufeff2\r\n\r\nA_B 0001 12 \r\nA_B  1  C  1",
        '"A_B",1,12,\nA_B;1;C;1\n',
    ],
)
def test_lfw_pairs_as_people_save_them(lfw, text):
    (lfw / "pairs.txt").write_text(text, "utf-8")
    first = "A_B/A_B_0001.jpg"
    assert shown(open_dataset(lfw / "pairs.txt")) == [
        (first, "A_B/A_B_0012.jpg"),
        (first, "C/C_0001.jpg"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("C 1 2", "line 1 names C/C_0002"), ("1\nC x 1", "line 2 is neither"), ("", "no pairs")],
)
def test_a_wrong_pairs_file_is_explained(lfw, text, cause):
    (lfw / "pairs.txt").write_text(text)
    with pytest.raises(faceveil.UsageError, match=cause):
        open_dataset(lfw, lfw / "pairs.txt")


def test_the_cfp_protocol(tmp_path):
    split = tmp_path / "Protocol/Split/FP/01"
    split.mkdir(parents=True)
    for view, word in (("F", "frontal"), ("P", "profile")):
        lines = [f"{n} ../Data/Images/00{n}/{word}/01.jpg" for n in (1, 2)]
        (tmp_path / f"Protocol/Pair_list_{view}.txt").write_text("\n".join(lines))
    (split / "same.txt").write_text("1,1\n")
    (split / "diff.txt").write_text("1,2\n")
    dataset = open_dataset(tmp_path)
    people = [[dataset.items[i].person for i in pair] for pair in dataset.pairs]
    assert people == [["001", "002"], ["001", "001"]]
    assert dataset.items[0].source == tmp_path / "Data/Images/001/frontal/01.jpg"


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("stored", [bytes, lambda file: np.frombuffer(file, np.uint8)])
def test_bin_sets(tmp_path, protocol, stored):
    a, b, c = files = [encoded(scenery(side, 8), "JPEG") for side in (8, 9, 10)]
    content = list(map(stored, [a, b, a, c])), [True, False]
    (tmp_path / "set.bin").write_bytes(pickle.dumps(content, protocol))
    dataset = open_dataset(tmp_path / "set.bin")
    assert [item.source for item in dataset.items] == files
    assert [item.person for item in dataset.items] == ["0", "0", "1"]
    assert (dataset.pairs, dataset.aligned) == ([(0, 1), (0, 2)], True)


def test_a_bin_set_cannot_run_code_or_fill_the_memory(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    for content in (pickle.dumps(([Trap()], [])), b"\x80\x02]r\xff\xff\xff\x7f.", b"text"):
        (tmp_path / "set.bin").write_bytes(content)
        with pytest.raises(faceveil.UsageError, match="not an InsightFace"):
            open_dataset(tmp_path / "set.bin")
    assert not (tmp_path / "ran").exists()


def test_outputs_are_found_under_other_tools_names_and_never_guessed(tmp_path):
    for name in ("in/x/a.jpg", "in/x/b.jpg", "in/x/c.jpg", "in/x/d.jpg", "in/y/d.jpg"):
        put(tmp_path / name, scenery(8, 8))
    for name in ("x/a.png", "x/b_anonymized.jpg", "c.hidden.jpg", "d.jpg"):
        put(tmp_path / "out" / name, scenery(8, 8))
    items = sorted(open_dataset(tmp_path / "in").items, key=lambda item: item.name)
    found = map(found_in(tmp_path / "out", items), items)
    assert [path and Path(path).name for path in found] == [
        *("a.png", "b_anonymized.jpg", "c.hidden.jpg", None, None)
    ]
