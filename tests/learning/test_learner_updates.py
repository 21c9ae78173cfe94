"""The learner against updates worked by hand. The numbers are binary fractions, so equality is exact."""

from collections import Counter

import numpy as np
import pytest

from tlrl_embedded import Axis, Layer, Learner

AXES = [Axis("place", 0, 4, bins=4), Axis("speed", 0, 2, bins=2)]
LAYERS = [Layer(["place"]), Layer(["place", "speed"])]


def make(axes=AXES, layers=LAYERS, actions=1, **settings):
    return Learner(
        axes, layers, actions, **{"alpha": 0.25, "gamma": 0.5, "epsilon": 0, "optimism": 0} | settings
    )


def teach(learner, observation, action, reward):
    learner.observe(observation, action, reward, None, terminated=True)


def test_both_layers_move_by_the_error_of_the_combined_value():
    learner = make(optimism=1)
    learner.start((0, 0))
    learner.step(4.5, (0, 1))  # error = 4.5 + 0.5 * 1 - 1 = 4
    assert learner.layer_values((0, 0)).tolist() == [[1], [1]]
    assert learner.layer_values((0, 1)).tolist() == [[1], [0]]
    learner.step(2.5, (0, 0))  # error = 2.5 + 0.5 * 3 - 2 = 2
    assert learner.layer_values((0, 1)).tolist() == [[1.5], [0.5]]
    learner.terminate(-0.5)  # error = -0.5 - 3.5 = -4
    assert learner.tables[0].ravel().tolist() == [0.5, 0, 0, 0]
    assert learner.tables[1].ravel().tolist() == [0, 0.5, 0, 0, 0, 0, 0, 0]
    assert learner.values((0, 1)).tolist() == [2]


def test_a_layer_has_its_own_weight_and_alpha():
    learner = make(layers=[Layer(["place"], weight=2), Layer(["speed"], weight=0.5, alpha=0.125)])
    teach(learner, (1, 1), 0, 8)  # error = 8
    teach(learner, (1, 1), 0, 8.5)  # error = 8.5 - (2 * 2 + 0.5 * 1) = 4
    assert learner.layer_values((1, 1)).tolist() == [[3], [1.5]]
    assert learner.values((1, 1)).tolist() == [6.75]


@pytest.mark.parametrize(
    ("end", "value"),
    [
        (lambda learner: learner.terminate(2), 1),  # error = 2
        (lambda learner: learner.truncate(2, (3, 0)), 2),  # error = 2 + 0.5 * 4
        (lambda learner: learner.abandon(), 0),
    ],
    ids=["terminate", "truncate", "abandon"],
)
def test_the_three_ways_to_end_an_episode(end, value):
    learner = make()
    teach(learner, (3, 0), 0, 8)
    learner.start((0, 0))
    assert learner.in_episode
    end(learner)
    assert not learner.in_episode
    assert learner.values((0, 0)).tolist() == [value]


def test_step_bootstraps_from_the_action_that_it_returns():
    seen = set()
    for seed in range(20):
        learner = make(actions=2, epsilon=1, seed=seed)
        teach(learner, (3, 0), 0, 8)
        teach(learner, (3, 0), 1, -8)
        first = learner.start((0, 0))
        second = learner.step(0, (3, 0))
        seen.add((second, learner.values((0, 0))[first]))
    assert seen == {(0, 1), (1, -1)}


def test_observe_bootstraps_from_the_best_action():
    learner = make(actions=2, epsilon=1)
    teach(learner, (3, 0), 1, 8)
    learner.observe((0, 0), 0, 2, (3, 0), terminated=False)  # error = 2 + 0.5 * 4
    learner.observe((0, 0), 1, 2, (3, 0), terminated=True)  # error = 2
    assert learner.values((0, 0)).tolist() == [2, 1]


def test_observe_leaves_an_open_episode_alone():
    learner = make()
    learner.start((0, 0))
    learner.observe((1, 0), 0, 8, (2, 0), terminated=False)
    learner.terminate(4)
    assert learner.tables[0].ravel().tolist() == [1, 2, 0, 0]


def bin_of(axis, value):
    learner = make([axis], [Layer([axis.name])])
    teach(learner, [value], 0, 1)
    return np.flatnonzero(learner.tables[0]).item()


@pytest.mark.parametrize(
    ("value", "expected"),
    [(-1.7e308, 0), (-1, 0), (-0.51, 0), (-0.5, 1), (0, 2), (0.99, 3), (1, 3), (1.7e308, 3)],
)
def test_a_bin_includes_its_lower_edge_and_the_outer_bins_take_the_rest(value, expected):
    assert bin_of(Axis("x", -1, 1, bins=4), value) == expected


def test_a_whole_number_on_an_edge_is_not_rounded_into_the_bin_below():
    assert bin_of(Axis("x", 0, 98, bins=2), 49) == 1


@pytest.mark.parametrize(("value", "expected"), [(-1, 0), (-2, 1), (-0.99, 1), (0, 1), (1, 2)])
def test_only_the_unseen_value_falls_in_the_unseen_bin(value, expected):
    assert bin_of(Axis("x", 0, 1, bins=2, unseen=-1), value) == expected


def test_tilings_share_a_lesson_with_neighbours_but_not_with_the_unseen_bin():
    learner = make([Axis("x", 0, 4, bins=4, unseen=-1)], [Layer(["x"], tilings=4)], alpha=1)
    teach(learner, [0.125], 0, 4)
    teach(learner, [2.125], 0, 8)
    assert [learner.values([x / 4])[0] for x in range(14)] == [4, 3, 2, 1, 0, 2, 4, 6, 8, 6, 4, 2, 0, 0]
    assert learner.values([-1]).tolist() == [0]


def frequencies(choose, draws=12_000):
    return {action: count / draws for action, count in Counter(choose() for _ in range(draws)).items()}


def first_action(learner):
    learner.abandon()
    return learner.start((0, 0))


@pytest.mark.parametrize("choose", [first_action, lambda learner: learner.act((0, 0))], ids=["start", "act"])
def test_ties_are_broken_evenly(choose):
    learner = make(actions=5)
    for action in (0, 2, 4):
        teach(learner, (0, 0), action, 1)
    assert frequencies(lambda: choose(learner)) == pytest.approx(dict.fromkeys((0, 2, 4), 1 / 3), abs=0.015)


def test_epsilon_is_spread_over_all_actions_and_act_never_explores():
    learner = make(actions=3, epsilon=0.3)
    teach(learner, (0, 0), 1, 1)
    assert frequencies(lambda: first_action(learner)) == pytest.approx({0: 0.1, 1: 0.8, 2: 0.1}, abs=0.015)
    assert frequencies(lambda: learner.act((0, 0))) == {1: 1}
