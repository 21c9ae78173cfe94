"""The model learner, in a toy world whose partner's reaction is known exactly."""

import cmath
import math
import pickle

import numpy as np
import pytest

from tlrl_embedded.learning.archive import Archive
from tlrl_embedded.learning.partner_model import UNSEEN, ModelLearner, Motion

TOWARD, AWAY, LEFT, RIGHT, WAIT = range(5)
STEPS = np.array([0.06, -0.06, 0.06j, -0.06j, 0])
"""A robot that slides, along the line of sight or across it."""
DISTANCES = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.5, 1.0)
GOAL = 0.6j
LINED_UP = [0.22, 0, 0, 0.5, 0, 0, 0]


def motion(steps=STEPS, distances=DISTANCES):
    moves = np.zeros((len(distances), 2, len(steps), 4))
    moves[..., 0], moves[..., 1] = steps.real, steps.imag
    return Motion(distances, (-1, 1), moves)


def new(steps=STEPS, **settings):
    return ModelLearner(motion(steps), search=TOWARD, scout=LEFT, **settings)


def observation(robot, partner):
    """The robot always faces the partner."""
    sight, to_goal = partner - robot, GOAL - partner
    goal_angle, heading = (math.degrees(cmath.phase(z)) for z in (to_goal / sight, sight))
    return [abs(sight), 0, goal_angle, abs(to_goal), robot.real, robot.imag, heading]


def play(agent, episodes, veer=0, between=lambda agent: agent):
    """The partner flees by 3 cm a step from a robot within 0.25 m. Returns the steps of each episode."""
    lengths = []
    for number in episodes:
        random = np.random.default_rng(number)
        robot, partner = cmath.rect(0.45, random.uniform(0, math.tau)), 0j
        action, steps = agent.start(observation(robot, partner)), 0
        while steps < 100 and abs(GOAL - partner) > 0.1:
            step = STEPS[action] * (partner - robot) / abs(partner - robot)
            distance, angle = cmath.polar(partner - robot - step / 2)
            robot, steps = robot + step, steps + 1
            partner += cmath.rect(0.03 * (distance < 0.25), angle + math.radians(veer))
            partner += complex(*random.normal(0, 0.002, 2))
            agent = between(agent)
            action = agent.step(0.0, observation(robot, partner))
        agent.abandon()
        lengths.append(steps)
    return lengths


def taught(**settings):
    learner = new(**settings)
    play(learner, range(4))
    return learner


def state(learner):
    """All but the random stream of `act`."""
    archive = learner.to_archive()
    archive.header["learner"]["streams"].pop()
    return archive.header, {name: array.tobytes() for name, array in archive.arrays.items()}


def usual_push(learner):
    push = learner.reaction.push
    return push.moves[push.seen[:3].argmax()]


@pytest.mark.parametrize("veer", [0, 60, -90, 180])
def test_it_learns_the_push_and_uses_it(veer):
    learner = new()
    play(learner, range(5), veer)
    assert usual_push(learner) == pytest.approx(cmath.rect(0.03, math.radians(veer)), abs=0.005)
    # 17 pushes cover the way, and going round the partner takes up to 16 steps.
    assert max(play(learner.frozen(), range(5, 10), veer)) < 50


def test_it_gets_nowhere_without_learning():
    assert min(play(new().frozen(), range(5))) == 100


def test_it_notices_a_change_of_partner_and_no_other():
    learner = new()
    play(learner, range(40))
    assert learner.reaction.changes == 0
    play(learner, range(40, 43), veer=90)
    assert learner.reaction.changes > 0
    assert np.angle(usual_push(learner), deg=True) == pytest.approx(90, abs=15)


def test_odometry_corrects_a_wrong_idea_of_the_actions():
    learner = new(STEPS.conj())
    play(learner, range(30))
    assert max(play(learner.frozen(), range(30, 35))) < 50


def test_it_learns_from_moves_that_it_did_not_choose():
    learner = new()
    for angle in range(40):
        way = cmath.rect(1, angle)
        before, after = observation(-0.215 * way, 0), observation(-0.155 * way, 0.03 * way)
        learner.observe(before, TOWARD, 0.0, after, False)
    assert usual_push(learner) == pytest.approx(0.03, abs=0.002)


@pytest.mark.parametrize(("axis", "action"), [(0, TOWARD), (1, TOWARD), (2, LEFT), (3, LEFT)])
def test_it_looks_for_what_is_unseen(axis, action):
    seen = [UNSEEN if i == axis else value for i, value in enumerate(LINED_UP)]
    assert taught().values(seen).tolist() == np.eye(5)[action].tolist()


def test_gamma_sets_the_horizon_and_epsilon_the_random_actions():
    # A push is half a stride, and with no discount nothing else counts.
    assert taught().copy(gamma=0.0, optimism=0.0).values([0.2, 0, 0, 0.5, 0, 0, 0])[WAIT] == pytest.approx(
        0.5, abs=0.1
    )
    assert taught().values(LINED_UP).max() > 5
    learner, actions = new(epsilon=1.0), set()
    for _ in range(50):
        actions.add(learner.start([UNSEEN] * 4 + [0] * 3))
        learner.abandon()
    assert len(actions) == 5


def test_feedback_changes_the_choice_and_then_wears_off():
    learner, behind = taught(), [0.35, 0, 170, 0.6, 0, 0, 0]
    before = learner.values(behind)
    blamed = learner.act(behind)
    learner.feedback(behind, blamed, -5.0)
    learner.feedback(behind, WAIT, 1.0)
    assert learner.act(behind) != blamed
    feedback = 0.2 * (np.eye(5)[WAIT] - 5 * np.eye(5)[blamed])
    assert learner.layer_values(behind) == pytest.approx(np.array([before, feedback]))
    for _ in range(100):
        learner.observe(behind, WAIT, 0.0, behind, False)
    assert abs(learner.layer_values(behind)[1, WAIT]) < 0.01


def test_blame_is_planned_around_and_praise_is_not_farmed():
    values = {}
    for amount in -1.0, 0.0, 1.0:
        learner = taught()
        for action in range(5):
            learner.feedback(LINED_UP, action, amount)
        for _ in range(30):
            learner.observe(LINED_UP, WAIT, 0.0, None, True)
        values[amount] = learner.values([0.45, 0, 0, 0.5, 0, 0, 0]).max()
    assert values[-1] < values[0] == values[1]


def test_a_stalemate_spoils_little_and_makes_it_back_off():
    learner, wedged = taught(), [0.18, 0, 0, 0.5, 0, 0, 0]
    assert learner.start(wedged) != AWAY
    learner.abandon()
    seen = learner.reaction.push.seen.sum()
    for _ in range(40):
        learner.observe(wedged, WAIT, 0.0, wedged, False)
    assert learner.reaction.push.seen.sum() < seen + 5
    assert learner.act(wedged) != AWAY
    assert learner.copy().start(wedged) == AWAY


def test_wild_observations_teach_nothing():
    learner = taught()
    push = learner.reaction.push.moves
    for axis in 0, 4, 5:
        for size in 5.0, 1e308:
            wild = [size if i == axis else value for i, value in enumerate(LINED_UP)]
            for move in (LINED_UP, wild), (wild, LINED_UP):
                learner.observe(move[0], TOWARD, 0.0, move[1], False)
    assert learner.reaction.push.moves.tolist() == push.tolist()
    for size in 0.0, 1e308:
        learner.observe([size] * 7, WAIT, 0.0, [size] * 7, False)
        assert np.isfinite(learner.values([size] * 7)).all()


@pytest.mark.parametrize("distances", [DISTANCES, (0.12, 0.18, 0.24, 0.3, 0.4, 0.6, 1.2)])
def test_what_it_knows_of_the_partner_carries_over_to_another_robot(distances):
    learner = new()
    play(learner, range(5), veer=60)
    assert learner.with_motion(motion()) is learner
    moved = learner.with_motion(motion(0.9 * STEPS, distances))
    assert usual_push(moved) == pytest.approx(usual_push(learner), abs=0.006)
    assert max(play(moved.frozen(), range(5, 10), veer=60)) < 50


@pytest.mark.parametrize(
    "between",
    [
        lambda learner: learner.plan() or learner,
        lambda learner: (learner.layer_values(LINED_UP), learner.act(LINED_UP), learner)[-1],
        lambda learner: pickle.loads(pickle.dumps(learner)),
    ],
)
def test_nothing_done_between_steps_changes_a_bit(between):
    plain, last = taught(epsilon=0.1), [taught(epsilon=0.1)]
    for learner in plain, last[0]:
        learner.feedback(LINED_UP, WAIT, -1.0)

    def keep(learner):
        last[0] = between(learner)
        return last[0]

    assert play(plain, [7], veer=90) == play(last[0], [7], veer=90, between=keep)
    assert state(plain) == state(last[0])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("sums", lambda array: -array),
        ("sums", lambda array: array[:1]),
        ("planned", lambda array: array * np.nan),
        ("moves", lambda array: array - 5),
        ("motion", lambda array: array * 0),
        ("motion", lambda array: array[1:]),
    ],
)
def test_a_damaged_file_is_refused(name, damage):
    archive = taught().to_archive()
    arrays = archive.arrays | {f"learner/{name}": damage(archive.arrays[f"learner/{name}"])}
    with pytest.raises(ValueError, match="damaged"):
        ModelLearner.from_archive(Archive(archive.header, arrays))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: motion(distances=(0.1, 0.3, 0.2)), "rising order"),
        (lambda: motion(distances=np.arange(1.0, 10)), "1 to 8"),
        (lambda: ModelLearner(motion(), search=5, scout=0), "search must be"),
        (lambda: new(gamma=1.5), "gamma must be"),
        (lambda: new().feedback(LINED_UP[:3], 0, 1.0), "one number for each axis"),
        (lambda: new().feedback(LINED_UP, 5, 1.0), "action must be"),
        (lambda: new().feedback(LINED_UP, 0, math.nan), "amount must be"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()
