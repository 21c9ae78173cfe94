"""What `train`, `run` and `drive` tell a WebSocket client, and what they make of its orders."""

import asyncio
import csv
import json
from itertools import pairwise

import aiohttp
import pytest
from click.testing import CliRunner

from tlrl_embedded.cli.main import tlrl

TASK = """
from pathlib import Path
from tlrl_embedded import Axis, Layer
from tlrl_embedded.model.values import Command
from tlrl_embedded.tasks.task import Task

class Unpaid(Task):
    axes, layers, actions = [Axis("x", 0, 1, 2)], [Layer(["x"])], ["one", "two", "three"]
    steps = 0

    def command(self, action):
        return Command(0.0, 0.0, 0.0)

    def observe(self):
        return [0.25]

    def judge(self):
        return 0.0, Path("enough").exists()

class Easy(Unpaid):
    def judge(self):
        self.steps += 1
        return 0.25, self.steps == 4
"""


class Client:
    """Answers each view as the page does, with the key that it holds."""

    def __init__(self, link):
        self.link, self.key, self.views = link, None, []

    async def send(self, *order):
        await self.link.send_json(order)

    async def hold(self, key):
        self.key = key
        await self.send("hold", key, self.views[-1]["stamp"])

    async def until(self, status=None, that=lambda view: True):
        while True:
            self.views.append(view := await self.link.receive_json())
            if view["status"] != "ended":
                await self.hold(self.key)
            if status in (None, view["status"]) and "presses" in view and that(view):
                return view
            assert view["status"] != "ended", view["ending"]

    async def moving(self, status):
        return await self.until(status, lambda view: view["action"] is not None and view["presses"]["open"])

    async def wait(self, seconds):
        end = self.views[-1]["stamp"] + seconds
        return await self.until(that=lambda view: view["stamp"] > end)


def attend(run, visit):
    async def session():
        async with (
            asyncio.timeout(60),
            aiohttp.ClientSession(run.address) as http,
            http.ws_connect("/live", protocols=["tlrl", run.token]) as link,
        ):
            await visit(client := Client(link))
            return client.views

    return asyncio.run(session())


@pytest.fixture(autouse=True)
def _with_tasks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(TASK)


def episodes(folder):
    return list(csv.DictReader((folder / "episodes.csv").read_text().splitlines()))


def test_every_press_is_counted_and_learned_or_else_reported_as_missed(command, tmp_path):
    run = command("train own.py:Unpaid --episodes 1 --out run")

    async def visit(client):
        await client.moving("policy")
        await client.send("reward", 1)
        await client.hold(0)  # taking over
        await client.moving("person")
        await client.send("reward", 1)
        await client.send("reward", 1)
        await client.hold(None)  # letting go
        await client.moving("policy")
        await client.send("reward", -1)
        await client.send("stop")
        view = await client.until("stopped", lambda view: not view["presses"]["open"])
        assert view["presses"] == {"open": False, "good": 3, "bad": 1, "missed": 0}
        await client.send("reward", -1)
        await client.send("resume", view["stops"])
        await client.moving("policy")
        (tmp_path / "enough").touch()
        await client.until("ended")

    last = attend(run, visit)[-1]
    assert last["presses"] == {"open": False, "good": 3, "bad": 1, "missed": 1}
    assert last["outcomes"][0]["helped"]
    assert run.wait() == 0
    assert float(episodes(tmp_path / "run")[0]["reward"]) == 2


def test_under_run_a_press_changes_no_score_and_a_persons_driving_earns_no_success(command):
    line = "train own.py:Easy --episodes 1 --out run"
    assert CliRunner().invoke(tlrl, line.split()).exit_code == 0
    run = command("run run --task own.py:Easy --episodes 2 --json")

    async def visit(client):
        await client.moving("policy")
        for _ in range(3):
            await client.send("reward", 1)
        await client.until(that=lambda view: view["episode"] == 2)
        await client.hold(0)
        await client.until("ended")

    last = attend(run, visit)[-1]
    assert last["presses"]["good"] == 3
    assert [(each["success"], each["helped"]) for each in last["outcomes"]] == [(True, False), (False, True)]
    score = json.loads(run.stdout.read())
    assert score["success_rate"] == 0.5
    assert score["mean_reward"] == 0.25 * score["mean_steps"]


def test_a_layer_is_deciding_only_while_the_policy_takes_its_best_action(command):
    run = command("train own.py:Easy --method two-layer --set epsilon=0.6 --set optimism=0 --out run")

    async def visit(client):
        await client.until("policy", lambda view: view["values"] and view["values"]["deciding"] is not None)
        await client.until("policy", lambda view: view["values"]["exploring"])
        combined = client.views[-1]["values"]["combined"]
        await client.hold(combined.index(max(combined)))
        await client.moving("person")
        await client.send("stop")
        await client.until("stopped")

    for view in attend(run, visit):
        if (values := view.get("values")) and values["deciding"] is not None:
            assert view["status"] == "policy"
            assert values["combined"][view["action"]] == max(values["combined"])
        if values and values["exploring"]:
            assert view["status"] == "policy"
            assert values["combined"][view["action"]] < max(values["combined"])


def test_each_episode_and_outcome_is_shown_to_the_last_and_the_link_counts_on(command, tmp_path):
    run = command("train guidance --on virtual --episodes 3 --set time_limit=0.5 --out run")
    views = [view for view in attend(run, lambda client: client.until("ended")) if "episode" in view]
    assert {(view["episode"], view["episodes"]) for view in views} >= {(2, 3), (3, 3)}
    assert [(each["episode"], each["how"]) for each in views[-1]["outcomes"]] == [
        (n, "out of time") for n in (1, 2, 3)
    ]
    assert views[-1]["curve"]["points"][-1] == [3, 0]
    sent = [view["link"].get("frames_sent", 0) for view in views]
    assert all(before <= after for before, after in pairwise(sent))
    assert sent[-1] >= 3 * 15  # a command for each tick


@pytest.mark.parametrize("rearm", ["--rearm", ""])
def test_a_fault_while_stopped_uses_up_no_episode(command, tmp_path, rearm):
    run = command(f"train guidance --on virtual --unplug-every 2 --seed 1 {rearm} --out run")

    async def visit(client):
        await client.send("stop")
        if rearm:
            await client.until("stopped", lambda view: view["link"]["faults"] and not view["fault"])
            run.terminate()
        await client.until("ended")

    last = attend(run, visit)[-1]
    assert (last["episode"], last["outcomes"]) == (1, [])
    assert run.wait() == (130 if rearm else 1)
    assert episodes(tmp_path / "run") == []


def test_orders_that_were_held_up_neither_move_the_robot_nor_judge_a_later_move(command):
    run = command("train own.py:Unpaid --out run")

    async def visit(client):
        view = await client.moving("policy")
        await asyncio.sleep(1.1)
        await client.send("reward", 1)
        await client.send("hold", 0, view["stamp"])
        await client.send("stop")
        view = await client.until("stopped")
        await asyncio.sleep(1.1)
        await client.send("resume", view["stops"])
        await client.until()
        await client.until()
        view = await client.wait(0.2)
        assert view["status"] == "stopped"
        assert (view["presses"]["good"], view["presses"]["missed"]) == (0, 1)
        await client.send("resume", view["stops"])
        await client.until("policy")

    assert "person" not in {view["status"] for view in attend(run, visit)}


@pytest.mark.parametrize(
    ("line", "then"), [("train own.py:Unpaid --out run", "stopped"), ("drive own.py:Unpaid", "resting")]
)
def test_a_driver_who_is_cut_off_does_not_hand_the_robot_to_the_policy(command, line, then):
    run = command(line)

    async def fall_silent_and_then_vanish(client):
        await client.until()
        await client.hold(0)
        await client.moving("person")
        await asyncio.sleep(1.5)
        client.key = None
        view = await client.wait(1.4)
        assert (view["status"], view["lapsed"]) == (then, then == "stopped")
        await client.send("resume", view["stops"])
        await client.hold(0)
        await client.moving("person")

    attend(run, fall_silent_and_then_vanish)
    views = attend(run, lambda client: client.until(then))
    assert "policy" not in {view["status"] for view in views}
