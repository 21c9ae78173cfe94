"""`--world`: its files, its maps, and how a run keeps them."""

import os
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

from tlrl_embedded import evaluate, train
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.sim.room import room_of
from tlrl_embedded.tasks.world_file import read_world

WORLDS = Path(__file__).parents[2] / "examples/worlds"
YAML = "image: map.png\nresolution: 0.5\norigin: [-1, 2, 0]\nnegate: 0\n"
YAML += "occupied_thresh: 0.65\nfree_thresh: 0.196\n"
SHORT = "--episodes 1 --set time_limit=1"
SEEK = """
from tlrl_embedded.toolkit import Axis, Layer, Task
class Seek(Task):
    axes, layers, target = (Axis("distance", 0, 2, bins=4),), (Layer(["distance"]),), "dock"
    def observe(self): return [self.tracker.distance]
    def judge(self): return 0, self.tracker.found and self.tracker.distance < 0.3
    @classmethod
    def script(cls, observation): return cls.actions.index("toward")
"""


def written(text, name="world.toml"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


def map_of(pixels, text=YAML, dtype=np.uint8):
    Image.fromarray(np.array(pixels, dtype)).save("map.png")
    return read_world(written(text, "map.yaml"))


def test_the_arena_as_a_file_gives_the_same_run():
    runs = [train("guidance", episodes=3, world=world).episodes for world in (None, WORLDS / "arena.toml")]
    assert runs[0]["reward"].tolist() == runs[1]["reward"].tolist()


def test_a_run_keeps_its_world_when_the_file_has_gone(tlrl):
    shutil.copy(WORLDS / "flat.toml", "world.toml")
    line = "train guidance --set time_limit=1"
    whole = train("guidance", world="world.toml", episodes=2, settings={"time_limit": 1}).policy
    tlrl(f"{line} --world world.toml --episodes 1 --out parts --record")
    Path("world.toml").unlink()
    assert "world" not in tlrl(f"{line} --episodes 2 --out parts --resume").stderr
    parts = Policy.load("parts/policy.npz")
    assert parts.history.tolist() == whole.history.tolist()
    assert parts.config.robot.world == read_world(WORLDS / "flat.toml")
    tlrl("replay", min(Path("parts/recordings").glob("*.mcap")))
    assert "world is '1.2 by 1.2 m" in tlrl(f"run parts {SHORT} --world", WORLDS / "arena.toml").stderr


def test_later_layers_overrule_the_worlds_first_partner():
    def kind(run):
        return run.policy.config.robot.world.partner[0].kind

    world, robot = (
        written('size = [4, 4]\n[[partner]]\nkind = "shy"'),
        written('partner.kind = "wary"', "r.toml"),
    )
    brief = {"episodes": 1, "settings": {"time_limit": 1}}
    first = train("approach", world=world, robot=robot, **brief)
    assert kind(first) == "shy"
    assert kind(train("approach", from_=first.policy, robot=robot, **brief)) == "wary"
    assert kind(train("approach", world=world, episodes=1, settings={"partner.kind": "still"})) == "still"


def test_a_sweep_varies_the_world_and_knows_it_by_its_content(tlrl, refused):
    for name, size in ("a", 3), ("b", 4), ("c", 3):
        written(f"size = [{size}, 3]\n[[partner]]", f"{name}.toml")
    line = f"sweep approach {SHORT} --seeds 1 --jobs 1 --out sweep --vary"
    assert "is the same as" in refused(f"{line} world=a.toml,c.toml")
    assert "b.toml" in tlrl(f"{line} world=a.toml,b.toml").stdout


def test_gymnasium_takes_a_world():
    with gymnasium.make("tlrl_embedded.gym:tlrl/Approach-v0", world=WORLDS / "flat.toml") as env:
        env.reset(seed=0)
        assert list(env.unwrapped._environment.platform.scene.world.pushables) == ["ball"]


@pytest.mark.parametrize("on", ["sim", "virtual"])
def test_a_task_of_ones_own_drives_to_a_marker_in_a_world_with_no_partner(on):
    marker = '[[marker]]\nname = "dock"\nat = [1, 0]\nheading_deg = 180\naruco = 3'
    world = written(f"size = [2, 2]\nrobot = {{at = [0.4, 0.1], heading_deg = 0}}\n{marker}")
    run = train(f"{written(SEEK, 'seek.py')}:Seek", method="scripted", world=world, episodes=1)
    assert evaluate(run.policy, on=on, episodes=1, settings={"time_limit": 5}).success_rate == 1


@pytest.mark.parametrize(
    ("task", "more", "says"),
    [
        ("approach", "", "add a [[partner]]"),
        ("guidance", "[[partner]]", "add a [cage]"),
        ("capture", "", "has no robot"),
        ("seek.py:Seek", "", "a marker of that name in --world"),
        ("approach", "[[partner]]\n[[wall]]\npoints = [[0, -0.4], [0, 0.4]]", "lower approach.distance"),
    ],
)
def test_a_task_says_what_the_world_lacks(refused, task, more, says):
    written(SEEK, "seek.py")
    assert says in refused(f"train {task} --out run --world", written(f"size = [0.6, 0.8]\n{more}"))
    assert not Path("run/policy.npz").exists()


MARKER = '[[marker]]\nname = "m"\naruco = 1\n'
WALL = "[[wall]]\npoints = [[1, -1], [1, 1]]\n"
FAULTS = {
    "[[boxes]]": "did you mean 'box'",
    "[box]\nat = [0, 0]": "two brackets",
    "outline = [[0, 0], [1, 0], [0, 1]]": "exactly one of",
    "[[box]]\nat = [0, 0]\nsize = [800, 600]": "lengths are in metres",
    "[[disc]]\nat = [0, nan]\nradius = 1": "disc.0.at.1",
    "[[disc]]\nat = [0, 3]\nradius = 1": "y from -2 to 2",
    "[[disc]]\nat = [0, 0]\nradius = 9": "no room for a robot",
    "[[partner]]\n" * 40: "at most 32",
    '[[pushable]]\nname = "agent"': "is taken",
    '[[pushable]]\nname = "b"\nhue = 5': "a marker's red",
    '[[pushable]]\nname = "a"\n[[pushable]]\nname = "b"\nhue = 30': "too alike",
    "[robot]\nat = [0, 0]\n[[box]]\nat = [0, 0]\nsize = [1, 1]": "no room for the robot at [0.0, 0.0]",
    f"{WALL}[[partner]]\nroute = [[1, 0]]": "route has no room at [1.0, 0.0]",
    f"{WALL}{MARKER}at = [1, 0]\nheading_deg = 180": "0.01 m inside a solid",
    f"{MARKER}at = [2, 0]\nheading_deg = 0": "faces a wall",
    "[cage]\nat = [0, 0]": "surface of a wall",
    "map = 3": "must name a YAML file",
    "size = ": "is not TOML",
}


@pytest.mark.parametrize("text", FAULTS, ids=FAULTS.values())
def test_a_bad_world_is_refused_with_its_cause(refused, text):
    world = written(f"size = [4, 4]\n{text}\n[[partner]]")
    assert FAULTS[text] in refused("train approach --out run --world", world)


def test_files_from_another_system_read_like_clean_ones():
    def from_windows(text):
        return ("\ufeff\n" + text).replace("\n", "\r\n")

    flat = WORLDS / "flat.toml"
    assert read_world(written(from_windows(flat.read_text()), "FLAT.TOML")) == read_world(flat)
    clean = map_of([[254, 0, 254]])
    untidy = YAML.replace("0.5", "5e-1").replace("negate: 0", "negate: false\nmode: Trinary\nsaved_by: me")
    assert read_world(written(from_windows(untidy), "MAP.YML")) == clean
    Path("elsewhere").mkdir()
    assert read_world(written('map = "../map.yaml"\n[[partner]]', "elsewhere/world.toml")) == clean


def test_a_maps_first_row_is_its_top_and_unknown_cells_are_out_of_bounds():
    room = room_of(map_of([[205, 254, 0], [205, 254, 254], [205, 205, 205]]))
    x, y = -0.25, 2.75  # The middle of the middle cell.
    ways = (1, 0), (0, 1), (-1, 0), (0, -1)
    assert [room.cast(x, y, *way, 9) for way in ways] == pytest.approx([0.75, 0.75, 0.25, 0.25])


@pytest.mark.parametrize(
    ("change", "pixels", "free"),
    [
        (("", ""), [255, 206, 205, 0, 255], [1, 1, 0, 0, 1]),
        (("0.196", "0.25"), [255, 205, 191, 255], [1, 1, 0, 1]),
        (("negate: 0", "negate: 1"), [0, 49, 50, 255, 0], [1, 1, 0, 0, 1]),
        (("negate: 0", "negate: 1\nmode: raw"), [0, 1, 100, 255, 0], [1, 0, 0, 0, 1]),
        (
            ("negate: 0", "negate: 0\nmode: scale"),
            [(255, 255), (255, 254), (150, 255), (255, 255)],
            [1, 0, 0, 1],
        ),
    ],
)
def test_cells_are_free_by_nav2s_rules(change, pixels, free):
    assert map_of([pixels], YAML.replace(*change)).map.free().tolist() == [free]


def test_a_picture_of_16_bits_reads_like_one_of_8():
    assert map_of([[65535, 205 * 257, 65535]], dtype=np.uint16) == map_of([[255, 205, 255]])


def test_a_bad_map_is_refused_with_its_cause():
    for pixels, text, says in [
        ([[0]], YAML, "no free cell"),
        ([[255]], YAML.replace("resolution", "scale"), "resolution: Field required"),
        ([[255]], YAML.replace("map.png", "gone.pgm"), "cannot read the map's image"),
        ([[255]], "image: [", "is not YAML"),
        ([[255] * 2000], YAML, "1,000 m across"),
        (np.indices((600, 600)).sum(axis=0) % 2 * 255, YAML, "clean its speckle"),
    ]:
        with pytest.raises(ValueError, match=says):
            map_of(pixels, text)
    written(b"P5 9000 9000 255 ", "huge.pgm")
    with pytest.raises(ValueError, match="over 40,000,000 cells"):
        read_world(written(YAML.replace("map.png", "huge.pgm"), "map.yaml"))


@pytest.mark.skipif("TLRL_PUBLIC_DATA" not in os.environ, reason="needs TLRL_PUBLIC_DATA")
def test_the_turtlebot_world_has_its_pillars_where_gazebo_puts_them():
    room = room_of(read_world(Path(os.environ["TLRL_PUBLIC_DATA"], "maps/map.yaml")))
    # Nine of radius 0.15, 1.1 m apart round the origin.
    for x, y, ux, uy in (0.55, 0, 1, 0), (0.55, 0, -1, 0), (-1.1, 0.55, 0, 1), (1.1, -0.55, 0, -1):
        assert room.cast(x, y, ux, uy, 9) == pytest.approx(0.4, abs=0.08)
