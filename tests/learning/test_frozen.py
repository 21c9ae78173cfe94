"""A frozen learner is greedy, except that it leaves a loop that does not pay what its values promise."""

import pickle

import pytest

from tlrl_embedded import Axis, Layer, Learner

PATIENCE, DETOUR = 16, 6


def valuing(*rows):
    """A learner with a row of action values for each state, and gamma 0.9."""
    axis = Axis("state", 0, len(rows), bins=len(rows), discrete=True)
    learner = Learner([axis], [Layer(["state"])], len(rows[0]), alpha=1, gamma=0.9, optimism=0)
    for state, row in enumerate(rows):
        for action, value in enumerate(row):
            learner.observe([state], action, value, None, True)
    return learner


def actions_along(agent, states, reward=0.0):
    return [agent.start(states[:1]), *(agent.step(reward, [state]) for state in states[1:])]


def test_a_stuck_policy_tries_its_other_actions_in_turn_best_first():
    actions = actions_along(valuing([5, 4.8, 4.9]).frozen(), [0] * 44)
    assert actions == [0] * PATIENCE + [2] * DETOUR + [0] * PATIENCE + [1] * DETOUR


@pytest.mark.parametrize("lap", [2, 5, 24])
def test_a_loop_through_several_states_is_left(lap):
    learner = valuing(*([5 - state % 2, 4 + state % 2, 4.9] for state in range(lap)))
    actions = actions_along(learner.frozen(), list(range(lap)) * 20)
    assert actions[:PATIENCE] == [state % lap % 2 for state in range(PATIENCE)]
    assert 2 in actions[: 2 * lap + PATIENCE]


def test_a_position_that_pays_what_it_promises_is_held():
    assert set(actions_along(valuing([5, 4.9]).frozen(), [0] * 200, reward=0.5)) == {0}


def test_one_action_is_repeated_for_as_long_as_it_makes_progress():
    learner = valuing(*([0.9**-state, 0.99 * 0.9**-state] for state in range(60)))
    assert set(actions_along(learner.frozen(), list(range(60)))) == {0}


def test_a_detour_never_gives_up_more_than_the_loop_has_cost():
    assert set(actions_along(valuing([5, -50]).frozen(), [0] * 200)) == {0}


def test_each_episode_begins_afresh_and_the_learner_is_unchanged():
    learner = valuing([5, 4.9])
    agent = learner.frozen()
    first = actions_along(agent, [0] * 20)
    assert (
        first == actions_along(agent, [0] * 20) == actions_along(pickle.loads(pickle.dumps(agent)), [0] * 20)
    )
    assert (first[-1], learner.act([0]), learner.values([0]).tolist()) == (1, 0, [5, 4.9])
