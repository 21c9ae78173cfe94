"""Reads and writes ROS camera_info YAML, and reads the YAML of OpenCV's calibration sample."""

import math
import re
from pathlib import Path
from typing import Any

import yaml

from calibration.camera_lens import Lens
from tlrl_embedded.model.errors import nearest
from tlrl_embedded.model.files import read_limited, write_atomically

MAX_MEBIBYTES = 1
_EXPECTED = "a ROS camera_info or an OpenCV YAML file"
_KEYS = {
    *("image_width", "image_height", "camera_name", "camera_matrix", "rectification_matrix"),
    *("distortion_model", "distortion_coefficients", "projection_matrix"),
}


def read_lens(path: Path) -> Lens:
    """Refuses a file that is malformed, or that no ordinary camera would give."""
    data = read_limited(path, MAX_MEBIBYTES, "a camera calibration")
    try:
        # OpenCV's first line is not YAML. The base loader ignores its tags, and builds only text.
        info = yaml.load(re.sub(rb"\A(\xef\xbb\xbf)?%YAML.*", b"", data), yaml.BaseLoader)
        lens = _parse(info)
    except KeyError as error:
        slip = nearest(error.args[0], info.keys() - _KEYS)
        advice = f"is {slip!r} a slip for it?" if slip else f"give {_EXPECTED}"
        raise ValueError(f"{path} has no {error}: {advice}") from error
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise ValueError(f"{path} is not {_EXPECTED}: {line}{error.problem}") from error
    except (yaml.YAMLError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} is not {_EXPECTED}") from error
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    if doubt := lens.doubt():
        raise ValueError(f"{path} is implausible: {doubt}. Calibrate this camera with a board")
    return lens


def write_lens(path: Path, lens: Lens) -> None:
    rows = [[lens.fx, 0.0, lens.cx], [0.0, lens.fy, lens.cy], [0.0, 0.0, 1.0]]
    info = {
        "image_width": lens.width,
        "image_height": lens.height,
        "camera_name": "camera",
        "camera_matrix": _matrix(rows),
        "distortion_model": "plumb_bob",
        "distortion_coefficients": _matrix([list(lens.distortion)]),
        "rectification_matrix": _matrix([[float(i == j) for j in range(3)] for i in range(3)]),
        "projection_matrix": _matrix([[*row, 0.0] for row in rows]),
    }
    write_atomically(path, yaml.safe_dump(info, sort_keys=False, default_flow_style=None).encode())


def _matrix(rows: list[list[float]]) -> dict[str, Any]:
    return {"rows": len(rows), "cols": len(rows[0]), "data": [value for row in rows for value in row]}


def _parse(info: Any) -> Lens:
    matrix, terms = ([*map(float, info[key]["data"])] for key in ("camera_matrix", "distortion_coefficients"))
    width, height = int(info["image_width"]), int(info["image_height"])
    if len(matrix) != 9 or len(terms) < 4 or not all(map(math.isfinite, matrix + terms)):
        raise ValueError("it needs 9 finite numbers in camera_matrix, and 4 or 5 in distortion_coefficients")
    if not (48 <= width <= 8192 and 48 <= height <= 8192):
        raise ValueError(f"an image's sides must be 48 to 8192 pixels, not {width}x{height}")
    model = info.get("distortion_model", "plumb_bob")
    fisheye = info.get("fisheye_model", "0") != "0"
    if model not in ("plumb_bob", "rational_polynomial") or fisheye or any(terms[5:]):
        raise ValueError(
            "only plumb_bob distortion (k1, k2, p1, p2, k3) is supported: calibrate with a board"
        )
    return Lens(width, height, matrix[0], matrix[4], matrix[2], matrix[5], (*terms, 0.0)[:5])
