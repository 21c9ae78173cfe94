import json
import re
import textwrap
from pathlib import Path

import pytest

DOCUMENTED_RESET = re.search(
    r"```python\n(def reset.*?)```", (Path(__file__).parents[2] / "docs/unattended.md").read_text(), re.DOTALL
)[1]
TASK = """
from tlrl_embedded.toolkit import *

class Mine(Task):
    axes, layers, time_limit = [Axis("x", 0, 1, bins=1)], [Layer(["x"])], 0.5

    def observe(self):
        self.found_at_first = getattr(self, "found_at_first", self.tracker.found)
        return [0]

    def judge(self):
        return 0, self.found_at_first

"""


def write_task(reset):
    Path("mine.py").write_text(TASK + textwrap.indent(reset, "    "))


def test_the_documented_reset_finds_the_partner_before_each_episode(tlrl, rows):
    write_task(DOCUMENTED_RESET)
    tlrl("train mine.py:Mine --unattended --episodes 8 --out run")
    assert [row["success"] for row in rows("run")] == ["1"] * 8
    summary = json.loads(
        tlrl("run run/policy.npz --task mine.py:Mine --unattended --episodes 3 --json").stdout
    )
    assert summary["unattended"]["resets"] == 3


@pytest.mark.parametrize("body", ["pass", "yield 1, 2, 3"])
def test_a_wrong_reset_is_named(tlrl, body):
    write_task(f"def reset(self, random):\n    {body}\n")
    errors = tlrl("train mine.py:Mine --unattended --out run", status=2).stderr
    assert re.match(r"Error: .*mine.py.*reset must return Commands", errors.splitlines()[-1])


@pytest.mark.parametrize(("line", "cause"), [("capture", "no robot"), ("guidance --seeds 2", "--seeds")])
def test_unattended_needs_one_robot(refused, line, cause):
    assert cause in refused(f"train {line} --unattended --out run")


def test_two_emulated_robots_play_unattended(tlrl, rows):
    tlrl("train guidance --on virtual --unattended --method scripted --episodes 1 --out run")
    assert rows("run")[0]["success"] == "1"
