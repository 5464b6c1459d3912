import json
import re
import shutil

import pytest
from pictures import ROOT

from faceveil.pipeline.face_lists import native

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_the_python_example_runs(tmp_path, monkeypatch):
    shutil.copytree(
        ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("*.hidden.*")
    )
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/python.md", "python")[0], {})
    assert (tmp_path / "public/astronaut.jpg").exists()


def test_the_face_list_example_reads():
    ((name, listed),) = native.read(json.loads(blocks("docs/formats.md", "json")[0]), ROOT)
    assert (name, len(listed.hide), len(listed.keep)) == ("party/cake.jpg", 1, 1)


def test_ci_runs_the_readmes_test_command():
    assert blocks("README.md", "sh")[1].strip() in (ROOT / ".ci/run").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
