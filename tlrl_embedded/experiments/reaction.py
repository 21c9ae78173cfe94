"""A picture of how the partner reacts, as the model method has learned it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from tlrl_embedded.learning.partner_model import ModelLearner, Response

FEWEST_MOVES = 1.0
"""A node that rests on fewer is a guess from its neighbours."""


def draw_reaction(learner: ModelLearner, figure: SubFigure) -> None:
    """The push beside the drift, on one scale."""
    reaction = learner.reaction
    push, drift = figure.subplots(1, 2, sharey=True)
    _plot(push, reaction.push, "away from the robot", "distance from the robot (m)")
    _plot(drift, reaction.drift, "towards the goal", "distance from the goal (m)")
    push.set_ylabel("the partner's move in one action (cm)")
    push.set_title(f"How the partner reacts{_veer(reaction.push)}")
    drift.set_title("How it drifts by itself")
    if reaction.changes:
        figure.supxlabel("The partner was found to have changed, so this is from its later moves.")


def _veer(push: Response) -> str:
    typical = (push.moves * np.abs(push.moves)) @ push.seen
    if not typical:
        return ": not yet seen"
    degrees = round(float(np.angle(typical, deg=True)))
    return (
        f": it veers {abs(degrees)}° to the {'left' if degrees > 0 else 'right'}"
        if abs(degrees) >= 10
        else ""
    )


def _plot(panel: Axes, response: Response, straight_on: str, distance: str) -> None:
    known = response.seen >= FEWEST_MOVES
    panel.axhline(0, color="0.8", linewidth=1)
    for part, label in (response.moves.real, straight_on), (response.moves.imag, "to the left of that"):
        (line,) = panel.plot(response.distances, 100 * part, label=label)
        panel.plot(response.distances[known], 100 * part[known], "o", color=line.get_color())
    panel.plot([], [], "o", color="0.4", label="measured here")
    panel.set_xlabel(distance)
    panel.legend(frameon=False)
