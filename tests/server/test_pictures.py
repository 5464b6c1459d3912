import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pictures import FACE, couple, encoded, frames, is_gone, opened, portrait, scenery, tree

import faceveil
from faceveil.api import parts
from faceveil.core.settings import MethodName, Settings
from faceveil.server.query import is_plain

JPEG = encoded(portrait(), "JPEG", quality=90)


def test_the_answer_is_the_file_that_the_library_writes(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    answer = serve().post("/v1/hide?seed=4&shape=ellipse", content=JPEG)
    assert answer.content == faceveil.hide(JPEG, seed=4, shape="ellipse").content
    assert is_gone(portrait(), frames(answer.content)[0])
    assert (answer.headers["content-type"], answer.headers["faceveil-hidden"]) == (
        "image/jpeg",
        "1",
    )
    assert tree(tmp_path) == []


def test_the_servers_options_are_defaults_that_a_request_may_change(serve):
    client = serve(Settings(method="mosaic", cells=3, seed=1, head=True))
    expected = faceveil.hide(JPEG, method="mosaic", cells=3, head=True)
    assert client.post("/v1/hide", content=JPEG).content == expected.content
    expected = faceveil.hide(JPEG, method="solid", head=True)
    assert client.post("/v1/hide?method=solid", content=JPEG).content == expected.content


def test_format_boxes_and_strict(serve):
    client, empty = serve(), encoded(scenery(), "PNG")
    answer = client.post("/v1/hide?format=webp&method=solid&box=20,20,40,40", content=empty)
    assert opened(answer.content).format == "WEBP"
    assert np.array(opened(answer.content))[25:55, 25:55].max() < 10
    assert client.post("/v1/hide", content=empty).headers["faceveil-hidden"] == "0"
    assert client.post("/v1/hide?strict=true", content=empty).status_code == 422


def test_detection_gives_the_entry_of_a_face_list(serve):
    found = serve().post("/v1/detect", content=encoded(couple(), "PNG")).json()
    assert (found["width"], found["height"], len(found["faces"])) == (512, 288, 2)
    left = min(found["faces"], key=lambda face: face["box"])
    assert faceveil.Box(*left["box"]).overlap(faceveil.Box(*FACE)) > 0.7


def test_bad_requests_name_their_cause(serve):
    client = serve()
    for query, body, cause in [
        ("", b"", "The picture is empty"),
        ("", JPEG[:400], "damaged"),
        ("metod=solid", JPEG, "metod"),
        ("method=swirl", JPEG, "decoy"),
        ("margin=nan", JPEG, "margin"),
        ("margin=9", JPEG, "from 0 to 5"),
        ("box=1,2,3", JPEG, "four numbers"),
        ("box=900,900,30,30", JPEG, "outside"),
        ("method=frem&max_steps=9999", JPEG, "at most 200"),
        ("steps=9999", JPEG, "at most 200"),
        ("task=age&task=identity", JPEG, "--task belongs to frem"),
        ("aligned=true&format=jpg", JPEG, "PNG"),
    ]:
        answer = client.post(f"/v1/hide?{query}", content=body)
        assert (answer.status_code, cause in answer.json()["detail"]) == (422, True), answer.text


def test_no_request_can_name_a_file(serve):
    client = serve()
    offered = client.get("/openapi.json").json()["paths"]["/v1/hide"]["post"]["parameters"]
    offered = {parameter["name"]: parameter["schema"] for parameter in offered}
    assert offered["method"]["anyOf"][0]["enum"] == list(get_args(MethodName))
    closed = {known.name for known in fields(Settings)} - set(offered)
    assert closed >= {"model", "description", "key", "keep", "only", "mean_face", "device"}
    assert closed >= {"restorer", "perceptual"}
    for name in [*closed, "faces", "report", "output"]:
        for route in ("hide", "detect"):
            answer = client.post(f"/v1/{route}", params={name: "a.onnx"}, content=JPEG)
            assert (answer.status_code, "cannot set" in answer.text) == (422, True)


def test_a_new_kind_of_option_is_closed_until_it_is_known_to_be_plain():
    assert all(map(is_plain, [bool, float | None, Literal["a"], Literal["a"] | None]))
    assert not any(map(is_plain, [Any, str, Path, int | Path, tuple[Path, ...], str | None]))


def test_concurrent_frem_requests_share_the_networks_and_one_key(serve, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    loads, open_scanner = [], parts.open_scanner
    monkeypatch.setattr(parts, "open_scanner", lambda: loads.append(1) or open_scanner())
    client = serve()

    def hidden(seed):
        return client.post(f"/v1/hide?method=frem&seed={seed}", content=JPEG).content

    with ThreadPoolExecutor() as threads:
        outputs = list(threads.map(hidden, range(2)))
    (key,) = tmp_path.rglob("*.key")
    assert len(loads) == 1
    assert all(faceveil.verify(JPEG, output, key=key).match for output in outputs)
