import math

import numpy as np
import pytest

from tlrl_embedded.tasks.pursuit.environment import PursuitEnvironment
from tlrl_embedded.tasks.pursuit.methods import new_team
from tlrl_embedded.tasks.pursuit.settings import SHIFTS, PursuitSettings
from tlrl_embedded.tasks.pursuit.team import Team


def trained(method, trials, **settings):
    environment = PursuitEnvironment(PursuitSettings(**settings))
    team = new_team(method, environment, 0, {})
    return team, environment.play_many(team, 0, 0, range(trials))


def credit_by_hand(places, captured, method, settings):
    """Equations 3 and 4 of the paper, from a trial's positions."""
    table = np.zeros((4, 2, 3, 25, 25, 25))
    cells = places[..., 1] * 5 + places[..., 0]

    def field(step):
        gap = np.linalg.norm(places[step, 4] - places[step, 5], 1 if settings.distance == "manhattan" else 2)
        return 1 if method == "hmrl-no-atfield" else 0 if gap <= 2 else 1 if gap <= settings.far else 0.9

    share = settings.rewards[captured] * (field(-1) if settings.atfield == "on-reward" else 1)
    for step in range(len(places))[::-1][:1000]:
        for hunter in range(4):
            beside = math.dist(places[-1, hunter], places[-1, 4 + captured]) == 1
            for target in (0, 1) if settings.credited_targets == "all" else (captured,):
                for partner, cell in enumerate(np.delete(cells[step, :4], hunter)):
                    if beside or settings.credited_hunters == "all":
                        table[
                            hunter, target, partner, cells[step, 4 + target], cell, cells[step, hunter]
                        ] += share
        share *= 0.5 * field(step if settings.atfield == "each-step" else -1)
    return table.ravel()


@pytest.mark.parametrize(
    ("method", "reading"),
    [
        ("hmrl", {}),
        ("hmrl-no-atfield", {}),
        ("hmrl", {"atfield": "each-step"}),
        ("hmrl", {"atfield": "on-reward"}),
        ("hmrl", {"distance": "manhattan"}),
        ("hmrl", {"credited_targets": "all"}),
        ("hmrl", {"credited_hunters": "adjacent"}),
    ],
)
def test_profit_sharing_follows_the_papers_equations(method, reading):
    settings = PursuitSettings(size=5, far=3, rewards=(100, 40), **reading)
    environment, team, expected = PursuitEnvironment(settings), Team.new(method, settings), 0
    for trial in range(15):
        expected += credit_by_hand(*environment.trace(team, 0, 0, trial), method, settings)
    assert expected.any()
    np.testing.assert_allclose(team.upper[: expected.size], expected, rtol=1e-12)


def test_hmrl_learns_to_prefer_the_safe_target_and_to_walk_towards_its_goal():
    team, rows = trained("hmrl", 3000)
    assert rows["success"][-1000:].mean() > 0.78
    assert rows["steps"][-1000:].mean() < rows["steps"][:200].mean() / 3
    for dx, dy in SHIFTS[:4]:
        assert SHIFTS[team.greedy_moves[6 + dx, 6 + dy].argmax()] == (dx, dy)


def test_rules_speed_up_early_learning():
    rules, plain = (trained(method, 600, teacher_trials=3000)[1] for method in ("hmrl-rules", "hmrl"))
    assert rules["steps"][200:].mean() < 0.6 * plain["steps"][200:].mean()


@pytest.mark.parametrize("rewards", [(100, 0), (0, 100), (90, 100), (1, -100)])
def test_efficient_finds_the_best_target_from_reward_alone(rewards):
    _, rows = trained("efficient", 2000, rewards=rewards)
    assert rows["reward"][1000:].mean() > 0.98 * max(rewards) + 0.02 * min(rewards)
    assert rows["steps"][1000:].mean() < 8


def test_efficient_does_not_settle_for_a_lesser_target_on_a_large_grid():
    _, rows = trained("efficient", 500, size=15, targets=3, rewards=(10, 50, 100))
    assert rows["success"][200:].mean() > 0.97
    assert rows["steps"][200:].mean() < 40


@pytest.mark.parametrize("method", ["efficient", "hmrl", "scripted", "random"])
@pytest.mark.parametrize(("size", "hunters", "targets"), [(2, 1, 1), (2, 2, 2), (3, 1, 3), (4, 9, 2)])
def test_odd_boards_are_played_by_the_rules(method, size, hunters, targets):
    settings = PursuitSettings(size=size, hunters=hunters, targets=targets, max_steps=50)
    environment, team = PursuitEnvironment(settings), Team.new(method, settings)
    for trial in range(5):
        places, _ = environment.trace(team, 0, 0, trial)
        assert np.abs(np.diff(places, axis=0)).sum(axis=-1).max() <= 1
        assert all(len(set(map(tuple, step))) == hunters + targets for step in places)


def test_a_frozen_team_learns_nothing_and_can_follow_a_table():
    team, _ = trained("efficient", 200)
    environment, before = PursuitEnvironment(PursuitSettings(max_steps=100)), team.copy()
    assert environment.play_many(team.frozen(), 1, 0, range(50))["success"].mean() > 0.9
    aimless = team.frozen().follow(np.full((13, 13), -1))
    assert environment.play_many(aimless, 1, 0, range(50))["success"].mean() < 0.4
    assert np.array_equal(team.upper, before.upper)
    assert np.array_equal(team.lower, before.lower)
    assert (team.standing, team.moves) == (before.standing, None)
