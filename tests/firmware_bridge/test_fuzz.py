"""The firmware's portable C under AddressSanitizer and UndefinedBehaviorSanitizer."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from firmware_bridge.flashing import SKETCH

ROUNDS = int(os.environ.get("TLRL_FUZZ_ROUNDS", 200_000))
FLAGS = "-std=c99 -O1 -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all"


@pytest.mark.skipif(not shutil.which("gcc") and os.environ.get("CI") != "true", reason="needs gcc")
def test_no_input_breaks_the_firmware(tmp_path):
    sources = [Path(__file__).with_name("fuzz_board.c"), *SKETCH.glob("src/*.c")]
    subprocess.run(
        ["gcc", *FLAGS.split(), f"-I{SKETCH / 'src'}", *sources, "-o", tmp_path / "fuzz"], check=True
    )
    done = subprocess.run([tmp_path / "fuzz", "1", str(ROUNDS)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # The fuzzer must get past the parser, or it would check an idle board.
    assert int(done.stdout) > ROUNDS / 20
