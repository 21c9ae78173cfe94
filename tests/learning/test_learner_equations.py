"""The learner against a plain statement of its equations, over random learners and experience.

The statement uses Python's floats and integers, which are the same on every processor, so exact
agreement also shows that the compiled results are.
"""

import math
from collections import defaultdict
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tlrl_embedded import Axis, Layer, Learner

examples = settings(max_examples=100, derandomize=True, deadline=None, database=None)


class Equations:
    def __init__(self, axes, layers, actions, alpha, gamma, epsilon, optimism, seed):
        self.axes, self.layers, self.alpha, self.optimism = axes, layers, alpha, optimism
        self.table = defaultdict(float)

    def cells(self, observation, action):
        named = {axis.name: (axis, x) for axis, x in zip(self.axes, observation, strict=True)}
        for number, layer in enumerate(self.layers):
            n = layer.tilings
            paces = [pace for pace in range(1, 50) if math.gcd(pace, n) == 1]
            for t in range(n):
                bins = [bin_of(*named[name], t * paces[j] % n, n) for j, name in enumerate(layer.axis_names)]
                yield layer, (number, t, *bins, action)

    def q(self, observation, action):
        total = 0.0
        for layer, cell in self.cells(observation, action):
            total += layer.weight / layer.tilings * self.table[cell]
        return total + self.optimism

    def update(self, observation, action, target):
        error = target - self.q(observation, action)
        for layer, cell in self.cells(observation, action):
            self.table[cell] += (self.alpha if layer.alpha is None else layer.alpha) * error


def bin_of(axis, x, shift, tilings):
    if x == axis.unseen:
        return "unseen"
    sliver = math.floor(Fraction(x - axis.low) / Fraction(axis.high - axis.low) * axis.bins * tilings)
    return (min(max(sliver, 0), axis.bins * tilings - 1) + shift) // tilings


@st.composite
def arguments(draw, max_tilings):
    # Eighths in ranges of 1, 2 or 4 land on many edges, and the exact arithmetic above needs no rounding.
    names = "abcd"[: draw(st.integers(1, 4))]
    axes = [
        Axis(name, low, low + draw(st.sampled_from([1, 2, 4])), draw(st.integers(1, 5)), unseen)
        for name in names
        for low, unseen in [draw(st.tuples(st.integers(-2, 0), st.sampled_from([None, -1])))]
    ]
    layer = st.builds(
        Layer,
        st.lists(st.sampled_from(names), min_size=1, unique=True),
        weight=st.just(1) | st.floats(0, 2),
        alpha=st.none() | st.floats(0, 1),
        tilings=st.integers(1, max_tilings),
    )
    return {
        "axes": axes,
        "layers": draw(st.lists(layer, min_size=1, max_size=3)),
        "actions": draw(st.integers(1, 4)),
        "alpha": draw(st.floats(0.01, 1)),
        "gamma": draw(st.floats(0, 1)),
        "epsilon": draw(st.sampled_from([0, 0.3, 1])),
        "optimism": draw(st.floats(-1, 1)),
        "seed": draw(st.integers(0, 2**64 - 1)),
    }


def experience(random, axes, steps=30):
    places = [[random.choice([-1, random.randint(-20, 20) / 8]) for _ in axes] for _ in range(6)]
    return [(random.uniform(-5, 5), random.choice(places)) for _ in range(steps)]


@pytest.mark.parametrize("max_tilings", [1, 6])
@examples
@given(data=st.data(), random=st.randoms(use_true_random=True))
def test_every_call_follows_the_equations_exactly(max_tilings, data, random):
    chosen = data.draw(arguments(max_tilings))
    learner, equations = Learner(**chosen), Equations(**chosen)
    actions, gamma = range(chosen["actions"]), chosen["gamma"]
    moves = experience(random, chosen["axes"])
    here = moves[0][1]
    action = learner.start(here)
    for reward, there in moves:
        ahead = [equations.q(there, candidate) for candidate in actions]
        assert learner.values(there).tolist() == ahead
        assert ahead[learner.act(there)] == max(ahead)
        match random.choice(["step", "step", "step", "terminate", "observe"]):
            case "step":
                following = learner.step(reward, there)
                assert chosen["epsilon"] > 0 or ahead[following] == max(ahead)
                equations.update(here, action, reward + gamma * ahead[following])
                here, action = there, following
            case "terminate":
                learner.terminate(reward)
                equations.update(here, action, reward)
                here, action = there, learner.start(there)
            case "observe":
                origin, taken, ended = random.choice(moves)[1], random.choice(actions), random.random() < 0.3
                learner.observe(origin, taken, reward, there, ended)
                equations.update(origin, taken, reward if ended else reward + gamma * max(ahead))
    stored = sorted(value for table in learner.tables for value in table[table != 0])
    assert stored == sorted(filter(None, equations.table.values()))


@examples
@given(arguments(max_tilings=4), st.randoms(use_true_random=True))
def test_looking_does_not_disturb_learning_and_truncate_learns_as_step_does(chosen, random):
    plain, watched = Learner(**chosen), Learner(**chosen)
    *moves, last = experience(random, chosen["axes"])
    assert plain.start(last[1]) == watched.start(last[1])
    for reward, observation in moves:
        for look in (watched.act, watched.values, watched.layer_values):
            look(random.choice(moves)[1])
        assert plain.step(reward, observation) == watched.step(reward, observation)
    plain.step(*last)
    watched.truncate(*last)
    assert [table.tobytes() for table in plain.tables] == [table.tobytes() for table in watched.tables]
    weighted = [layer.weight for layer in plain.layers] @ plain.layer_values(last[1])
    scale = max(abs(table).max() for table in plain.tables)
    assert weighted + plain.optimism == pytest.approx(plain.values(last[1]), abs=1e-12 * (1 + scale))


def splitmix64(state):
    while True:
        state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


@pytest.mark.parametrize("seed", [0, 1, 2**64 - 1])
def test_a_seed_gives_the_same_actions_on_every_processor(seed):
    learner = Learner([Axis("x", 0, 1, bins=1)], [Layer(["x"])], actions=7, alpha=0.5, epsilon=0.5, seed=seed)
    learner.observe([0], 3, 1, None, terminated=True)
    stream = splitmix64(next(splitmix64(seed)))
    for _ in range(200):
        explores = next(stream) < 2**63
        assert learner.start([0]) == ((next(stream) >> 32) * 7 >> 32 if explores else 3)
        learner.abandon()
