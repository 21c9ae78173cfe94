"""The page in headless Chromium, with the real firmware behind it."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tlrl_embedded.runs.catalogue import new_trainee
from tlrl_embedded.tasks.primitives import TURN_RIGHT

CHROMIUM = shutil.which("chromium")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
MARKUP = "<img src=x><b>bold</b>"
TASK = f"""
from tlrl_embedded import Axis, Layer
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.task import Task

class Marked(Task):
    axes, layers, actions = [Axis({MARKUP!r}, 0, 1, 2)], [Layer([{MARKUP!r}])], [{MARKUP!r}, "other"]

    def command(self, action):
        return Command(0.0, 0.0, 0.0)

    def observe(self):
        return [0.25]

    def judge(self):
        return 1.0, False
"""

pytestmark = pytest.mark.skipif(not CHROMIUM and os.environ.get("CI") != "true", reason="needs chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser):
    """A phone's, which must raise no error."""
    errors = []
    with browser.new_context(viewport={"width": 360, "height": 740}, has_touch=True) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors


def test_stop_reaches_the_boards_pins_and_needs_the_token(start, page):
    run = start("virtual")
    status = page.locator("#status")
    page.goto(run.address)
    expect(status).to_contain_text("needs the token")
    with page.expect_response("**/stop") as answer:
        page.tap("#stop")
    assert answer.value.status == 403
    assert run.controls.stops == 0

    page.goto(run.link)
    expect(status).to_have_text("The policy is driving")
    assert run.token not in page.url
    run.wait_for(run.turning)
    page.tap("#good")
    run.wait_for(lambda: any(decision.added_reward == 1 for decision in run.decisions))
    page.tap("#stop")
    expect(status).to_have_text("Stopped")
    run.wait_ticks(2)
    assert not run.turning()

    page.reload()
    expect(status).to_have_text("Stopped")
    page.focus("#resume")
    page.keyboard.press("Space")
    run.wait_for(lambda: run.controls.stops == 4)  # Each stop goes by two ways.
    run.wait_ticks(2)
    assert not run.turning()
    expect(page.locator("#camera-note")).to_be_empty()
    while run.controls.stopped:
        page.evaluate("document.getElementById('resume').click()")
        run.wait_ticks(3)
    run.wait_for(run.turning)


def test_a_held_key_drives_until_it_is_let_go_or_the_tab_is_hidden_or_closed(start, page):
    run = start("virtual", by_hand=True)
    page.goto(run.link)
    button = page.get_by_role("button", name="turn right")
    endings = [
        (lambda: page.keyboard.down("ArrowRight"), lambda: page.keyboard.up("ArrowRight")),
        (page.mouse.down, page.mouse.up),
        (page.mouse.down, lambda: page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")),
        (lambda: page.keyboard.down("7"), page.close),
    ]
    for press, end in endings:
        expect(page.locator("#status")).to_have_text("Waiting for a key")
        button.hover()
        assert not run.turning()
        press()
        run.wait_for(run.turning)
        end()
        run.wait_for(lambda: run.environment.status == "resting" and not run.turning())
    assert {decision.action for decision in run.decisions} == {TURN_RIGHT}


def test_the_page_shows_a_users_task_with_its_names_as_text_and_fits_a_phone(start, page, tmp_path):
    (tmp_path / "marked.py").write_text(TASK)
    run = start(task=f"{tmp_path}/marked.py:Marked", make_agent=new_trainee)
    page.goto(run.link)
    for panel in "#actions", "#state", "#values", "#layers":
        expect(page.locator(panel)).to_contain_text(MARKUP)
    expect(page.locator("#state")).to_contain_text("0.25")
    expect(page.locator("#curve-note")).to_have_text("50% at episode 2")
    expect(page.locator("#ir tr")).to_have_count(4)
    expect(page.locator("#timing")).to_contain_text("tick")
    assert page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
