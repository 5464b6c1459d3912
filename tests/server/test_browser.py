"""The review page in real Chromium."""

import base64
import shutil

import pytest
from pictures import FACE, encoded, frames, is_gone, portrait, put, scenery, tree
from server.scenes import SQUEEZED_FACE, clip_frames, moved, moving, put_clip, with_a_missed_face

import faceveil

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH.")


@pytest.fixture(scope="module")
def browser():
    # Playwright switches off most of Chromium's own traffic, and this stops the rest.
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


@pytest.fixture
def visit(browser, review):
    """Opens a review. Any script error, or any request to another place, fails the test."""
    page, faults = browser.new_page(viewport={"width": 1280, "height": 800}), []
    page.set_default_timeout(60_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))

    def start(*inputs):
        client = review(*inputs)
        own = (str(client.base_url), f"blob:{client.base_url}")
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(f"{client.base_url}/?token={client.access.token}")
        return page

    yield start
    page.close()
    assert faults == []


def drag(page, start, end, width):
    """Between two points of a picture that is `width` pixels wide."""
    expect(page.locator("#canvas")).to_be_visible()
    area = page.locator("#canvas").bounding_box()
    start, end = (
        [
            area[axis] + value * area["width"] / width
            for axis, value in zip("xy", point, strict=True)
        ]
        for point in (start, end)
    )
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    with page.expect_response("**/boxes"):
        page.mouse.up()


def draw(page, box, width):
    x, y, across, down = box
    drag(page, (x, y), (x + across, y + down), width)
    expect(page.locator(".box.selected")).to_be_visible()


def export(page, title):
    page.keyboard.press("e")
    page.locator("#export-dialog").get_by_role("button", name="Export").click()
    expect(page.locator("#notice h2")).to_have_text(title)


def test_a_missed_face_is_fixed_and_is_covered_in_the_export(visit):
    source = put("album/party.png", with_a_missed_face())
    assert not is_gone(with_a_missed_face(), faceveil.hide(source).pixels, SQUEEZED_FACE)
    page = visit("album")
    expect(page.locator(".box")).to_have_count(1)
    draw(page, SQUEEZED_FACE, 360)
    for keys, count in [("Control+z", 1), ("Control+Shift+z", 2)]:
        page.keyboard.press(keys)
        expect(page.locator(".box")).to_have_count(count)
    page.get_by_label("Solid").check()
    page.keyboard.press("c")
    expect(page.locator("#divider")).to_be_visible()
    export(page, "Exported 1 of 1 file")
    (output,) = frames("album.hidden/party.png")
    assert all(is_gone(with_a_missed_face(), output, box) for box in (FACE, SQUEEZED_FACE))
    faceveil.hide_files("album", "again", faces="album.faces.json", method="solid")
    assert (frames("again/party.png")[0] == output).all()


def test_a_track_drawn_on_two_frames_covers_those_between(visit):
    scenes = [moving(frame, with_a_missed_face()) for frame in range(6)]
    put_clip("clip.mkv", scenes)
    page = visit("clip.mkv")
    draw(page, SQUEEZED_FACE, 576)
    page.keyboard.press("Shift+ArrowRight")
    expect(page.locator("#time")).to_contain_text("frame 5 of 5")
    drag(page, (287, 120), moved((287, 120), 5), 576)
    export(page, "Exported 1 of 1 file")
    for frame, output in enumerate(clip_frames("clip.hidden/clip.mkv")):
        assert all(is_gone(scenes[frame], output, moved(b, frame)) for b in (FACE, SQUEEZED_FACE))
    assert frame == 5


def test_faceless_files_come_first_and_dropped_names_stay_text(visit):
    put("album/a.png")
    put("album/z.png", scenery())
    page = visit("album")
    expect(page.locator("#files b")).to_have_text(["z.png", "a.png"])
    expect(page.locator("#banner")).to_contain_text("No face was found")
    page.evaluate(
        """(content) => {
            const dataTransfer = new DataTransfer();
            const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
            dataTransfer.items.add(new File([bytes], "a&amp;b #1.png"));
            dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }""",
        base64.b64encode(encoded(portrait(), "PNG")).decode(),
    )
    expect(page.locator("#file-name")).to_have_text("a&amp;b #1.png")
    expect(page.locator(".box")).to_have_count(1)
    expect(page.get_by_role("button", name="Export…")).to_be_enabled()
    export(page, "Exported 3 of 3 files")
    assert tree("album.hidden") == ["a&amp;b #1.png", "a.png", "z.png"]
    assert is_gone(portrait(), frames("album.hidden/a&amp;b #1.png")[0])
