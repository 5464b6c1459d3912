import shutil
import subprocess

import pytest
from pictures import put


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("au", "audit"),
        ("hide --meth", "--method"),
        ("hide --method do", "domco"),
        ("hide ph", "photo.jpg"),
    ],
)
def test_bash_completes(cli, typed, offered):
    put("photo.jpg")
    ask = f"COMP_WORDS=(faceveil {typed}); COMP_CWORD={len(typed.split())}; _shtab_faceveil"
    script = f"{cli('completion', 'bash').out}\n{ask}; echo ${{COMPREPLY[@]}}"
    done = subprocess.run(["bash"], input=script, text=True, capture_output=True, check=True)
    assert done.stdout.split() == [offered]
