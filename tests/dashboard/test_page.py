"""The page in headless Chromium, with the real firmware behind it."""

import os
import select
import shutil
import signal
import socket
import socketserver
import threading
from contextlib import suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from tlrl_embedded.control.primitives import TURN_RIGHT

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
SHARES_IN_VIEW = """parts => new Promise(resolve => {
    const observer = new IntersectionObserver(seen => resolve(seen.map(each => each.intersectionRatio)));
    parts.forEach(part => observer.observe(part));
})"""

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


@pytest.fixture
def network():
    """Puts a relay before a run. While `up` is clear it holds all that is sent, as weak Wi-Fi does."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", relay.far_port)) as far:
                ends = {self.request: far, far: self.request}
                while data := (ready := select.select(list(ends), [], [])[0][0]).recv(2**16):
                    relay.up.wait()
                    ends[ready].sendall(data)

    def link_to(run):
        relay.far_port = run.port
        return f"http://127.0.0.1:{relay.server_address[1]}/#{run.token}"

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, relay.up, relay.link_to = True, threading.Event(), link_to
        relay.up.set()
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        yield relay
        relay.up.set()
        relay.shutdown()


def hide(page, hidden):
    """Headless Chromium never hides a tab by itself."""
    page.evaluate(f"Object.defineProperty(document, 'hidden', {{value: {int(hidden)}, configurable: true}})")
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_stop_reaches_the_boards_pins_and_needs_the_token(start, page):
    run = start("virtual")
    status = page.locator("#status")
    page.goto(run.address)
    expect(status).to_contain_text("needs the token")
    expect(page.locator("#stop")).to_be_disabled()
    page.keyboard.press("Space")
    assert run.arbiter.stops == 0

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
    run.wait_for(lambda: run.arbiter.stops == 4)  # Each stop goes by two ways.
    run.wait_ticks(2)
    assert not run.turning()
    expect(page.locator("#camera-note")).to_be_empty()
    while run.arbiter.stopped:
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
        run.wait_for(lambda: run.arbiter.status == "resting" and not run.turning())
    assert {decision.action for decision in run.decisions} == {TURN_RIGHT}


def test_the_page_shows_a_users_task_with_its_names_as_text_and_fits_a_phone(start, page, tmp_path):
    (tmp_path / "marked.py").write_text(TASK)
    run = start(task=f"{tmp_path}/marked.py:Marked", learning=True)
    page.goto(run.link)
    for panel in "#actions", "#state", "#values", "#layers":
        expect(page.locator(panel)).to_contain_text(MARKUP)
    expect(page.locator("#state")).to_contain_text("0.25")
    expect(page.locator("#curve-note")).to_have_text("50% at episode 2")
    expect(page.locator("#ranges tr")).to_have_count(4)
    expect(page.locator("#plan")).to_be_visible()
    expect(page.locator("#timing")).to_contain_text("tick")
    assert page.locator("img, b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_offline_a_stop_is_kept_and_a_resume_is_not_and_a_held_key_becomes_a_stop(command, network, page):
    run = command("train guidance --out run")
    page.goto(network.link_to(run))
    status = page.locator("#status")
    expect(status).to_have_text("The policy is driving")
    network.up.clear()
    expect(status).to_have_text("No connection")
    expect(page.locator("#stop")).to_contain_text("once connected")
    page.tap("#stop")
    expect(status).to_contain_text("STOP has not got through")
    network.up.set()
    expect(status).to_have_text("Stopped")

    page.wait_for_timeout(300)  # for the stop that went by the second way
    network.up.clear()
    page.evaluate("document.getElementById('resume').click()")  # before the page knows
    expect(status).to_have_text("Stopped. No connection")
    expect(page.locator("#resume")).to_be_disabled()
    page.wait_for_timeout(200)
    network.up.set()
    expect(page.locator("#resume")).to_be_enabled()
    page.wait_for_timeout(400)
    assert status.text_content() == "Stopped"
    page.tap("#resume")
    expect(status).to_have_text("The policy is driving")

    onlooker = page.context.new_page()
    onlooker.goto(run.link)
    expect(onlooker.locator("#status")).to_have_text("The policy is driving")
    page.keyboard.down("ArrowLeft")
    expect(status).to_have_text("A person is driving")
    network.up.clear()
    expect(onlooker.locator("#status")).to_have_text("Stopped")
    network.up.set()
    expect(status).to_have_text("Stopped")
    expect(page.locator("#advice")).to_contain_text("cut off while it was driving")


@pytest.mark.parametrize(
    ("more", "end", "said", "advice"),
    [
        ("--episodes 1 --set time_limit=2", None, "has ended: 0 of 1 succeeded", "--resume, more --episodes"),
        ("", signal.SIGTERM, "by Ctrl-C or a kill", "--resume and"),
        ("", signal.SIGKILL, "killed, or crashed", "See the terminal"),
        ("--on virtual --unplug-every 2 --seed 1", None, "with a fault", "unplugged"),
    ],
    ids=["finished", "interrupted", "killed", "fault"],
)
def test_a_hidden_tab_learns_how_the_run_ended_and_what_to_do_next(command, page, more, end, said, advice):
    run = command(f"train guidance {more} --out run")
    page.goto(run.link)
    expect(page.locator("#status")).to_have_text("The policy is driving")
    expect(page.locator("#episode")).to_contain_text("Episode 1 of")
    hide(page, True)
    if end:
        run.send_signal(end)
    run.wait()
    hide(page, False)
    expect(page.locator("#status")).to_contain_text(said)
    expect(page.locator("#advice")).to_contain_text(advice)
    expect(page.locator("#outcomes tr")).to_have_count(0 if end else 1)
    assert page.locator("button:enabled:visible").count() == 0


def test_a_page_from_an_earlier_run_says_that_its_link_has_expired_and_takes_the_new_one(command, page):
    first = command("drive")
    page.goto(first.link)
    expect(page.locator("#status")).to_have_text("Waiting for a key")
    first.terminate()
    first.wait()
    second = command("drive", first.port)
    expect(page.locator("#status")).to_have_text("This link has expired")
    expect(page.locator("#stop")).to_be_disabled()
    page.goto(second.link)
    expect(page.locator("#status")).to_have_text("Waiting for a key")
    page.tap("#stop")
    expect(page.locator("#status")).to_have_text("Stopped")


def test_on_a_phone_one_finger_drives_while_another_judges_and_a_second_page_is_told(command, page):
    run = command("drive --on virtual")
    other = page.context.new_page()
    for each in other, page:
        each.goto(run.link)
        expect(each.locator("#status")).to_have_text("Waiting for a key")
    for width, height in (375, 667), (667, 375):
        page.set_viewport_size({"width": width, "height": height})
        assert set(page.locator("#camera, #receipt, button:visible").evaluate_all(SHARES_IN_VIEW)) == {1}

    def finger(number, part):
        box = part.bounding_box()
        return {"id": number, "x": box["x"] + 20, "y": box["y"] + 20}

    screen = page.context.new_cdp_session(page)
    driving = finger(0, page.get_by_role("button", name="turn left"))
    judging = finger(1, page.locator("#good"))
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [driving]})
    expect(page.locator("#good")).to_be_enabled()
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [driving, judging]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": [judging]})
    expect(page.locator("#receipt")).to_contain_text("Good counted")
    expect(page.locator("#good-count")).to_have_text("\N{MULTIPLICATION SIGN} 1")
    expect(page.locator("#status")).to_have_text("A person is driving")

    expect(other.locator("#status")).to_have_text("Another page is driving")
    expect(other.locator("#drive-note")).to_contain_text("ignored")
    other.keyboard.down("ArrowUp")
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator("#good")).to_be_disabled()
    assert other.locator("#status").text_content() == "Waiting for a key"
    page.keyboard.press("b")
    expect(page.locator("#receipt")).to_contain_text("Not counted")
