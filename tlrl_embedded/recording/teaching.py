"""Lets learners learn from recorded moves, whoever chose them."""

import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, cast

from tlrl_embedded.learning.learner import Learner
from tlrl_embedded.learning.methods import LearnerMethod
from tlrl_embedded.recording.deciders import teach_move
from tlrl_embedded.recording.messages import DecisionMessage, EpisodeMessage
from tlrl_embedded.recording.reader import Recording
from tlrl_embedded.recording.reenactment import decisions_for, reopened
from tlrl_embedded.runs.policy import Policy
from tlrl_embedded.tasks.config import same_task

MARGIN = 3.0
"""In typical rewards: how much worse than a demonstrated action the others are taken to be."""


class Move(NamedTuple):
    start: DecisionMessage
    end: DecisionMessage
    exemplary: bool
    """Chosen on purpose, and it worked: its episode was achieved, or a person praised it."""


def teach(policies: Sequence[Policy], sources: Sequence[Path]) -> int:
    """A source is a recording, or a folder of them. Returns the number of moves."""
    first = policies[0]
    method = first.method
    if first.config.robot is None or not isinstance(method, LearnerMethod):
        raise ValueError("`recordings=` needs a robot's task, and a method that learns")
    moves = [move for path in _files(sources) for move in _moves(Recording(path), first)]
    if not moves:
        raise ValueError("the recordings hold no whole move to learn from")
    for policy in policies:
        learner = policy.learner
        assert isinstance(learner, Learner)
        for _ in range(method.teaching_passes):
            if method.heeds_rewards:
                _teach_alternatives(learner, moves)
            for start, end, _exemplary in moves:
                teach_move(learner, start, end)
    return len(moves)


def _teach_alternatives(learner: Learner, moves: Sequence[Move]) -> None:
    """A good driver never shows what the other actions do, and a learner would guess them to be as good.

    So each exemplary move gets a made-up twin, by each other action in turn, that pays less.
    """
    margin = MARGIN * (math.hypot(*(move.end.reward for move in moves)) / math.sqrt(len(moves)) or 1)
    for number, (start, end, exemplary) in enumerate(moves):
        if exemplary and start.action is not None and learner.actions > 1:
            other = (start.action + 1 + number % (learner.actions - 1)) % learner.actions
            learner.observe(start.observation, other, end.reward - margin, end.observation, end.terminated)


def _files(sources: Sequence[Path]) -> list[Path]:
    files = []
    for source in sources:
        found = sorted([*source.glob("*.mcap"), *source.glob("recordings/*.mcap")])
        if source.is_dir() and not found:
            raise ValueError(f"{source} holds no .mcap file")
        files += found or [source]
    return list({file.resolve(): file for file in files}.values())


def _moves(recording: Recording, policy: Policy) -> list[Move]:
    if not same_task(recording.config.task, policy.config.task):
        raise ValueError(f"{recording.path} is of {recording.config.task}, not {policy.config.task}")
    try:
        policy.check_settings(recording.config)
    except ValueError as error:
        raise ValueError(f"{recording.path} is of another robot: {error}") from error
    config = recording.config.simulated().naming(policy.config.task_as_given)
    with reopened(recording, config, recording.predictor, policy) as (recorded, today):
        decisions = list(decisions_for(recording, recorded, today.adapter))
    ends = cast(list[EpisodeMessage], list(recording.messages(EpisodeMessage)))
    achieved = {decision.episode for decision in decisions if decision.terminated}
    achieved -= {end.episode for end in ends if not end.success}
    explores = recording.about.learning or not recording.config.chosen_method.deliberate
    moves = []
    for start, end in pairwise(decisions):
        if start.leads_to(end):
            worked = end.added_reward > 0 or (end.added_reward == 0 and end.episode in achieved)
            moves.append(Move(start, end, worked and (start.by_person or not explores)))
    return moves
