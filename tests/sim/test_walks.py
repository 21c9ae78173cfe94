import os
from pathlib import Path

import numpy as np
import pytest

from tlrl_embedded.sim import walks
from tlrl_embedded.sim.walks import read_walks

# 5 m and then 3 m in 4 s: a mean of 2 m/s.
CLEAN = "time,x,y\n10,1,1\n12,4,5\n14,4,8\n"
HALVED = [[0, 0, 0], [2, 1.5, 2], [4, 1.5, 3.5]]


@pytest.fixture
def read(tmp_path):
    def written(text):
        path = tmp_path / "walk.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_walks(path)

    return written


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n\r\n"),
        CLEAN.replace(",", "; "),
        CLEAN.replace(",", "\t"),
        "sep=;\nA walk;;\ntime;x;y\n0,5;0;0\n2,5;1,5;2\n4,5;1,5;3,5",
        CLEAN.removeprefix("time,x,y\n"),
        '# a note\n"y","x","note","time"\n1,1,a,10\n5,4,b,12\n8,4,c,14\n,,,',
        'time,x,y,note\n10,1,1,"slow, then fast"\n12,4,5,"a ""b""\nc"\n14,4,8,',
        "time,x,y,note\n10,1,1,slow; then fast\n12,4,5,\n14,4,8,a;b;c",
        "time;x;y;pace, roughly\n10;1;1;slow, then fast\n12;4;5;\n14;4;8;",
        "my note\ttime\tx\ty\nset off\t10\t1\t1\n\t12\t4\t5\na, b; c\t14\t4\t8",
        "time\tx\ty\n0,5\t0\t0\n2,5\t1,500\t2\n4,5\t1,500\t3,5",
        "0,5\t0\t0\n2,5\t1,5\t2\n4,5\t1,5\t3,5",
        'time,x,y\n"0,5",0,0\n"2,5","1,5",2\n"4,5","1,5","3,5"',
        "time\tx\ty\n  10\t\t1\t1 \n12   4 5\n14\t4\t\t8",
        '"An unclosed title\n' + CLEAN.replace("5\n", "5,\n"),
    ],
)
def test_a_walk_starts_at_zero_and_has_unit_speed(read, text):
    np.testing.assert_allclose(read(text), [HALVED])


def test_obsmat_people_share_one_scale_and_a_sample_lasts_four_tenths(read):
    rows = [f"{6 * i} {who} {i * who} 9 0 0 0 0" for i in range(6) for who in (1, 3)]
    slow, fast = read("\n".join(rows))
    np.testing.assert_allclose([slow[-1], fast[-1]], [[2, 1, 0], [2, 3, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\n15,nan,0", "line 6: x must be a number"),
        (CLEAN + "14,0,0", "line 5: time must increase"),
        (CLEAN + "15,0", "line 5: expected 3 values, not 2"),
        ('time,x,y,note\n10,1,1,"a\nb"\n12,4,5,"slow\n14,4,8,', "line 4: quotes must enclose"),
        ("time\tx\ty\tnote\n10\t\t1\t2 laps", "line 2: x must be a number"),
        ("time\tx\ty\n0\t900\t0\n3\t1,200\t0", "line 3: the comma in 1,200 may mark"),
        (CLEAN + "15,4,5,8", "line 5: expected 3 values, not 4"),
        ("when,x,y\n0,0,0", "line 1: expected the columns time,x,y"),
        ("0,1,1\n9,1,1", "no walk that moves"),
        ("", "no walk that moves"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(read, text, message):
    with pytest.raises(ValueError, match=f"walk.csv.*{message}"):
        read(text)


def test_a_large_file_is_refused(read, monkeypatch):
    monkeypatch.setattr(walks, "MAX_BYTES", len(CLEAN) - 1)
    with pytest.raises(ValueError, match="too large"):
        read(CLEAN)


@pytest.mark.skipif("TLRL_PUBLIC_DATA" not in os.environ, reason="TLRL_PUBLIC_DATA is not set")
def test_zara_has_148_people():
    assert len(read_walks(Path(os.environ["TLRL_PUBLIC_DATA"], "walks", "zara01_obsmat.txt"))) == 148
