"""The efficient method's figures. Seeds from 1000 up were used for tuning; these start at 0."""

import argparse
import time
from functools import partial

import gymnasium
import numpy as np
from joblib import Parallel, delayed

from tlrl_embedded import EfficientLearner, evaluate, train
from tlrl_embedded.learning.fixed import FixedAgent
from tlrl_embedded.learning.history import time_to_90
from tlrl_embedded.tasks.config import parse_config

VEER_DEG = 85
# For speeds, about as fast as each task really goes. MountainCar's declared ranges are already that.
GYM_RANGES = {
    "MountainCar-v0": [],
    "CartPole-v1": [(-2.4, 2.4), (-2, 2), (-0.21, 0.21), (-2, 2)],
    "Acrobot-v1": [(-1, 1)] * 4 + [(-4, 4), (-8, 8)],
}
GYM_TABLES = ("FrozenLake-v1", "CliffWalking-v1", "Taxi-v4")
CHECK_EVERY, GIVE_UP_AT = 5000, 50_000
ABLATIONS = {
    "nothing": {},
    "replay (2 a decision)": {"replays": 2},
    "directed exploration (epsilon 0.05)": {"optimism": 0, "epsilon": 0.05},
    "the prior (0.5)": {"prior": 0.5},
    "symmetry": {"symmetry": None},
    "all but the last layer": {"layers": slice(-1, None)},
}


def environment(task, seed, on="sim", settings=None):
    config = parse_config({"task": task, "method": "efficient", "on": on}, "the benchmark")
    config = config.with_settings(settings or {})
    return config.open(config.new_predictor(seed))


def learner_for(world, seed, layers=slice(None), **changes):
    arguments = {"actions": len(world.actions), "symmetry": world.symmetry, "gamma": world.gamma, **changes}
    return EfficientLearner(world.axes, world.declarations.efficient_layers[layers], seed=seed, **arguments)


def history(task, episodes, seed, on="sim", **changes):
    with environment(task, seed, on) as world:
        return world.play_many(learner_for(world, seed, **changes), 0, seed, range(episodes))


def each_seed(job, count):
    seeds = range(options.first_seed, options.first_seed + (2 if options.short else count))
    return Parallel(n_jobs=-1)(delayed(job)(seed) for seed in seeds)


def minutes_to_90(histories):
    seconds = time_to_90(histories)
    return "not reached" if seconds is None else f"{seconds / 60:.1f} min"


def success(histories, first, last):
    return f"{np.array(histories)['success'][:, first - 1 : last].mean():.3f} over {first}-{last}"


def guidance():
    runs = each_seed(partial(history, "guidance", 200), 20)
    print(f"guidance on sim: time to 90% {minutes_to_90(runs)}; {success(runs, 101, 200)}")


def virtual():
    runs = each_seed(partial(history, "guidance", 3 if options.short else 30, on="virtual"), 20)
    print(f"guidance on virtual: time to 90% {minutes_to_90(runs)}")


def capture():
    runs = each_seed(partial(history, "capture", 5000), 100)
    print(f"capture: {success(runs, 301, 500)}; {success(runs, 4001, 5000)}")


def before_and_after_veering(seed):
    with environment("guidance", seed) as world:
        learner = learner_for(world, seed)
        world.play_many(learner, 0, seed, range(100))
    with environment("guidance", seed, settings={"follower.veer_deg": VEER_DEG}) as world:
        frozen = world.play_many(learner.frozen(), 1, seed, range(20))
        return frozen, world.play_many(learner, 0, seed, range(100, 200))


def adaptation():
    frozen, runs = zip(*each_seed(before_and_after_veering, 20), strict=True)
    print(f"after the follower starts to veer {VEER_DEG} degrees: frozen {success(frozen, 1, 20)}")
    print(f"  learning on: time to 90% {minutes_to_90(runs)}")
    blocks = np.array(runs).reshape(len(runs), -1, 10)
    rates, ends = (
        blocks["success"].mean(axis=(0, 2)),
        blocks["seconds"].sum(axis=2).mean(axis=0).cumsum() / 60,
    )
    print("  " + ", ".join(f"{rate:.2f} by {end:.0f} min" for rate, end in zip(rates, ends, strict=True)))


def greedy_return(env, learner, seed):
    agent, total = learner.frozen(), 0.0
    action = agent.start(env.reset(seed=seed)[0])
    while True:
        observation, reward, terminated, truncated, _ = env.step(action)
        total += reward
        if terminated or truncated:
            return total
        action = agent.step(reward, observation)


def steps_to_threshold(name, ranges, seed):
    env, trial = gymnasium.make(name), gymnasium.make(name)
    given = {f"gym.ranges.x{i}": ends for i, ends in enumerate(ranges)}
    with environment(f"gym:{name}", seed, settings=given) as world:
        learner = EfficientLearner(world.axes, actions=len(world.actions), seed=seed)
    action = learner.start(env.reset(seed=seed)[0])
    for step in range(1, GIVE_UP_AT + 1):
        observation, reward, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            learner.terminate(reward) if terminated else learner.truncate(reward, observation)
            action = learner.start(env.reset()[0])
        else:
            action = learner.step(reward, observation)
        if step % CHECK_EVERY == 0:
            returns = [greedy_return(trial, learner, 10**6 * (seed + 1) + step + i) for i in range(10)]
            if np.mean(returns) >= env.spec.reward_threshold:
                return step
    return np.inf


def gym():
    """With the ranges above, and with those that `tlrl` finds for itself."""
    for name, given in GYM_RANGES.items():
        for ranges in [given, []] if given else [[]]:
            steps = np.array(each_seed(partial(steps_to_threshold, name, ranges), 20 if given else 40))
            print(
                f"{name}, ranges {'given' if ranges else 'found'}: median {np.median(steps):,.0f} steps, "
                f"at most {steps.max():,.0f}, and {sum(steps <= 20_000)} of {len(steps)} by 20,000",
                flush=True,
            )


def mean_returns(name, episodes, trials, seed):
    run = train(f"gym:{name}", episodes=episodes, seed=seed)
    frozen = evaluate(run.policy, episodes=trials, seed=seed)
    return run.episodes["reward"][-episodes // 5 :].mean(), frozen.mean_reward


def returns():
    for name, episodes, trials in ("Blackjack-v1", 20_000, 20_000), ("Pendulum-v1", 100, 100):
        size = 50 if options.short else 1
        job = partial(mean_returns, name, episodes // size, trials // size)
        learning, frozen = np.transpose(each_seed(job, 10))
        print(
            f"{name}, after {episodes:,} episodes: mean return {frozen.mean():.3f}, "
            f"at worst {frozen.min():.3f}; {learning.mean():.3f} over the last fifth of learning"
        )


def with_and_without_detours(seed):
    with environment("guidance", seed) as world:
        learner = learner_for(world, seed)
        learning = world.play_many(learner, 0, seed, range(30))
        agents = FixedAgent(learner.act), learner.frozen()
        return [learning["success"][10:].mean()] + [
            world.play_many(agent, 1, seed, range(20))["success"].mean() for agent in agents
        ]


def loops():
    rates = np.transpose(each_seed(with_and_without_detours, 100))
    for name, rate in zip(("learning, episodes 11-30", "then by act", "frozen"), rates, strict=True):
        print(f"guidance, {name}: success {rate.mean():.3f}, at worst {rate.min():.2f}")


def greedy_success(task, seed):
    return evaluate(train(task, episodes=300, seed=seed).policy, episodes=100, seed=seed).success_rate


def tables():
    for name in GYM_TABLES:
        rates = each_seed(partial(greedy_success, f"gym:{name}"), 20)
        print(f"{name}, greedy after 300 episodes: success {np.mean(rates):.2f}, at worst {min(rates):.2f}")


def latency():
    with environment("guidance", 0) as world:
        learner = learner_for(world, 0)
        choosing, planning = [], []
        for number in range(20 if options.short else 1200):
            with world.episode(np.random.default_rng(number)) as episode:
                action = learner.start(episode.start())
                while not any((outcome := episode.step(action))[2:]):
                    observation, reward = outcome[:2]
                    began = time.perf_counter()
                    action = learner.step(reward, observation)
                    chosen = time.perf_counter()
                    learner.plan()
                    planning.append(time.perf_counter() - chosen)
                    choosing.append(chosen - began)
                learner.terminate(outcome[1]) if outcome[2] else learner.truncate(outcome[1], outcome[0])
    choose, plan = (1e6 * np.percentile(times, 99) for times in (choosing, planning))
    print(f"guidance, p99 of {len(choosing):,} decisions: choosing {choose:.1f} us, planning {plan:.0f} us")


def ablation():
    for name, changes in ABLATIONS.items():
        guided = each_seed(partial(history, "guidance", 40, **changes), 100)
        captured = each_seed(partial(history, "capture", 500, **changes), 100)
        print(f"without {name}: guidance {success(guided, 1, 40)}, {minutes_to_90(guided)}; ", end="")
        print(f"capture {success(captured, 301, 500)}", flush=True)


PARTS = {
    part.__name__: part
    for part in (guidance, virtual, capture, adaptation, loops, gym, returns, tables, latency, ablation)
}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--first-seed", type=int, default=0)
parser.add_argument("--short", action="store_true", help="2 seeds, to check that it runs")
options = parser.parse_args()
for part in options.parts or PARTS:
    PARTS[part]()
