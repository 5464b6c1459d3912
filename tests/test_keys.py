import stat
from pathlib import Path

import pytest

from faceveil import UsageError
from faceveil.keys import Key


def test_a_new_key_is_private_and_never_replaced(cli):
    assert cli("key", "new", "a.key").code == 0
    first = Key.load(Path("a.key"))
    assert stat.S_IMODE(Path("a.key").stat().st_mode) == 0o600
    assert cli("key", "new", "a.key").code == 2
    assert Key.load(Path("a.key")) == first


def test_a_key_never_prints_its_secret():
    assert repr(Key()) == "Key()"


def test_its_numbers_are_standard_normal_and_differ_by_purpose():
    numbers, others = (Key(bytes(32)).normals(purpose, 40_000) for purpose in "ab")
    moments = numbers.mean(), numbers.std(), (numbers**4).mean() / 3, (numbers * others).mean()
    assert moments == pytest.approx((0, 1, 1, 0), abs=0.04)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "syntax error"),
        ("[]", "not a .faceveil-key. file"),
        ('{"format": "faceveil-key", "version": 3}', "Upgrade faceveil"),
        ('{"format": "faceveil-key", "version": 1, "secret": "abcd"}', "damaged secret"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=["empty", "other", "newer", "short", "deep"],
)
def test_a_wrong_key_file_is_named(text, cause, tmp_path):
    (tmp_path / "a.key").write_text(text)
    with pytest.raises(UsageError, match=f"a.key: .*{cause}"):
        Key.load(tmp_path / "a.key")
