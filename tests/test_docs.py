"""The manual's links lead somewhere, its Python runs, and the README leads to every page."""

import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name
from textwrap import dedent

import cv2
import pytest

import firmware_bridge
from tlrl_embedded import Axis, EfficientLearner, toolkit, train
from tlrl_embedded.model.profile import Profile
from tlrl_embedded.sim.renderer import Renderer
from tlrl_embedded.tasks import METHODS, TASKS

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
PAGES = sorted(ROOT.glob("docs/*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def links(page):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def snippets(page):
    return list(
        map(dedent, re.findall(r"^ *```python\n(.*?)^ *```", page.read_text(), re.DOTALL | re.MULTILINE))
    )


def run(code, names):
    for snippet in code:
        exec(snippet, names)
    return names


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_resolves(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_lists_every_page():
    assert not set(PAGES) - {path for path, _ in links(README)}


def test_every_module_that_the_manual_names_is_there():
    text = "".join(page.read_text() for page in PAGES)
    names = set(re.findall(r"`((?:tlrl_embedded|firmware_bridge)(?:\.\w+)+)", text))
    assert "tlrl_embedded.learning.archive" in names
    for name in names:
        resolve_name(name)


def a_policy_file():
    EfficientLearner([Axis("offset", -1, 1, bins=2)], actions=2).save("policy.npz")


def a_video():
    camera = Profile().camera
    video = cv2.VideoWriter("run.avi", cv2.VideoWriter.fourcc(*"MJPG"), 30, (camera.width, camera.height))
    video.write(Renderer(Profile()).draw((0, -0.3, 1.57), (0, 0, 0)))
    video.release()


# What a page's reader is taken to have at hand.
GIVEN = {
    "formats.md": a_policy_file,
    "vision.md": a_video,
    "methods.md": lambda: {"Symmetry": toolkit.Symmetry},
}
TESTED_APART = "architecture.md", "bridge.md", "unattended.md"


@pytest.mark.parametrize(
    "page",
    [page for page in (README, *PAGES) if snippets(page) and page.name not in TESTED_APART],
    ids=lambda page: page.name,
)
def test_the_python_of_a_page_runs_from_top_to_bottom(page):
    run(snippets(page), {"__name__": "__main__", **(GIVEN.get(page.name, dict)() or {})})


@pytest.fixture
def escort():
    return run(snippets(ROOT / "docs/own-tasks.md")[:1], {"__name__": "__main__"})["Escort"]


def test_the_manuals_task_is_learned_and_fails_by_its_parameter(escort):
    assert train(escort, episodes=20).episodes["success"][-10:].mean() >= 0.8
    doomed = train(escort, episodes=3, settings={"task.too_near": 1}).episodes
    assert not doomed["success"].any()
    assert doomed["reward"].tolist() == [-5] * 3


def test_the_manuals_reset_leaves_the_robot_facing_its_partner(escort):
    reset = run(snippets(ROOT / "docs/unattended.md"), dict(vars(toolkit)))["reset"]
    bearings = []

    class Resetting(escort):
        def reset(self, random):
            yield from reset(self, random)
            bearings.append(abs(self.tracker.bearing))

    train(Resetting, episodes=2, unattended=True)
    assert bearings
    assert max(bearings) <= 0.2


def test_a_task_and_a_method_are_added_by_a_row_each(escort, monkeypatch):
    code = snippets(ROOT / "docs/architecture.md")[:2]
    names = run(code, {"__name__": "__main__", "Escort": escort})
    for table, row, name in (TASKS, "escort", "EscortConfig"), (METHODS, "traces", "Traces"):
        monkeypatch.setattr(toolkit, name, names[name], raising=False)
        monkeypatch.setitem(table, row, f"{toolkit.__name__}:{name}")
    names["EscortConfig"].methods = tuple(METHODS)  # The table was read on import.
    assert train("escort", method="traces", episodes=2).policy.learner.trace_decay == 0.8


def test_the_bridges_python_drives_an_emulated_board(monkeypatch):
    drive, a_test = snippets(ROOT / "docs/bridge.md")
    command, serial_port = [sys.executable, "-m", "tlrl_embedded", "emulate"], firmware_bridge.serial_port
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as emulator:
        try:
            port = emulator.stdout.readline().strip()
            monkeypatch.setattr(firmware_bridge, "serial_port", lambda _: serial_port(port))
            assert min(run([drive], {})["board"].travel) > 200
        finally:
            emulator.terminate()
    Path("test_wheels.py").write_text(a_test)
    subprocess.run([sys.executable, "-m", "pytest", "-q", "test_wheels.py"], check=True)
