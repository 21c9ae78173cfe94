"""Pictures of attention maps and greedy actions."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import SubFigure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray

from tlrl_embedded.learning.attention import Attention, Side
from tlrl_embedded.runs.curve import new_figure, save_figure

UNDECIDED = "0.82"
MAX_NAMED_ACTIONS = 18
MAX_TICKS = 7

# Users name their own axes and actions, and a dollar sign in one is not mathematics.
_plain_text = rc_context({"text.parse_math": False})


@_plain_text
def draw_stages(stages: Mapping[str, Attention], title: str, path: Path) -> None:
    """The first layer's dominance at several stages of learning."""
    figure = new_figure(10, 4)
    panels = figure.subplots(1, len(stages), squeeze=False)[0]
    lowest = _lowest([attention.dominance[..., 0] for attention in stages.values()])
    for panel, (stage, attention) in zip(panels, stages.items(), strict=True):
        image = _show_dominance(panel, attention, 0, lowest)
        panel.set_title(stage)
    figure.colorbar(image, ax=panels, format=PercentFormatter(1), label="Layer 1 alone picks the same action")
    figure.legend(handles=[_undecided()], loc="upper right", frameon=False)
    figure.suptitle(title)
    save_figure(figure, path)


@_plain_text
def draw_explanation(
    attention: Attention,
    layer: int,
    actions: Sequence[str],
    title: str,
    path: Path,
    draw_above: Callable[[SubFigure], None] | None = None,
) -> None:
    """One layer's dominance, beside the action that is greedy most often."""
    rows = 2 if draw_above else 1
    figure = new_figure(12, 4.4 * rows)
    parts = figure.subfigures(rows, squeeze=False)[:, 0]
    if draw_above:
        draw_above(parts[0])
    left, right = parts[-1].subplots(1, 2)
    label = f"Layer {layer + 1} alone picks the same action"
    image = _show_dominance(left, attention, layer, _lowest([attention.dominance[..., layer]]))
    parts[-1].colorbar(image, format=PercentFormatter(1), label=label)
    left.set_title("Attention")
    _show_actions(right, attention, actions)
    right.set_title("Most frequent greedy action")
    figure.suptitle(title)
    save_figure(figure, path)


def _lowest(maps: Sequence[NDArray[np.float64]]) -> float:
    """Where the colours start. A large layer meets few of its cells, which leaves a narrow range."""
    return float(np.min(maps, initial=0.99, where=~np.isnan(maps)))


def _show_dominance(panel: Axes, attention: Attention, layer: int, lowest: float) -> AxesImage:
    return _show(panel, attention, attention.dominance[..., layer], cmap="RdYlBu", vmin=lowest, vmax=1)


def _show_actions(panel: Axes, attention: Attention, actions: Sequence[str]) -> None:
    # The strong colours come first, and there is no grey to mistake for an undecided cell.
    order = [i for i in (*range(0, 20, 2), *range(1, 20, 2)) if i not in (14, 15)]
    few = len(actions) <= MAX_NAMED_ACTIONS
    colours = colormaps["tab20"](order) if few else colormaps["turbo"](np.linspace(0, 1, len(actions)))
    decided = ~np.isnan(attention.greedy[..., 0])
    chosen = attention.greedy.argmax(axis=2)
    picture = colours[chosen]
    picture[..., 3] = decided
    _show(panel, attention, picture)
    commonest = np.argsort(-np.bincount(chosen[decided]), kind="stable")[:MAX_NAMED_ACTIONS]
    named = [Patch(color=colours[i], label=actions[i]) for i in np.intersect1d(commonest, chosen[decided])]
    panel.legend(handles=[*named, _undecided()], loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _undecided() -> Patch:
    return Patch(color=UNDECIDED, label="no preference")


def _show(panel: Axes, attention: Attention, picture: NDArray[Any], **style: Any) -> AxesImage:
    rows, columns = picture.shape[:2]
    panel.set_facecolor(UNDECIDED)
    image = panel.imshow(
        picture, origin="lower", aspect="auto", extent=(0, columns, 0, rows), interpolation="nearest", **style
    )
    _label(panel.xaxis, attention.x)
    _label(panel.yaxis, attention.y)
    return image


def _label(edge: Axis, side: Side | None) -> None:
    """A cell is one unit wide. Labels stand at the middle of their cells, and other values at the edges."""
    if side is None:
        edge.set_ticks([])
        return
    axis, first = side.axis, int(side.axis.unseen is not None)
    if axis.discrete:
        cells = np.arange(0, side.bins, -(-side.bins // MAX_TICKS))
        places, values = cells + 0.5, side.points[first + cells]
    else:
        shares = np.linspace(0, 1, side.bins + 1 if side.bins < MAX_TICKS else 5)
        places, values = shares * side.bins, (1 - shares) * axis.low + shares * axis.high
    ticks = {first + place: f"{value:.3g}" for place, value in zip(places, values, strict=True)}
    if first:
        if side.bins >= MAX_TICKS:
            del ticks[min(ticks)]  # it would be written over "unseen"
        ticks[0.5] = "unseen"
    edge.set_ticks(list(ticks), list(ticks.values()))
    edge.set_label_text(f"{axis.name} ({axis.unit})" if axis.unit else axis.name)
