"""The learner in a Gymnasium loop of your own. The environment is our capture task; any other would do."""

import gymnasium

from tlrl_embedded import Axis, Layer, Learner

BLOCKS, EPISODES = 4, 1000

env = gymnasium.make("tlrl_embedded.gym:tlrl/Capture-v0")
learner = Learner(
    axes=[Axis("offset", -1, 1, bins=20), Axis("step", 0, 4, bins=4), Axis("last_move", -0.5, 0.5, bins=4)],
    layers=[Layer(["offset", "step"]), Layer(["offset", "step", "last_move"])],
    actions=env.action_space.n,
)
env.reset(seed=0)
for block in range(BLOCKS):
    successes = 0
    for _ in range(EPISODES):
        observation, _ = env.reset()
        action = learner.start(observation[:3])
        while True:
            observation, reward, terminated, truncated, info = env.step(action)
            if terminated or truncated:
                break
            action = learner.step(reward, observation[:3])
        if terminated:
            learner.terminate(reward)
        else:
            learner.truncate(reward, observation[:3])
        successes += info["is_success"]
    print(f"{successes / EPISODES:.0%} success up to episode {(block + 1) * EPISODES}")
env.close()
