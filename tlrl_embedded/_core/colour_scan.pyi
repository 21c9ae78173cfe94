from cv2.typing import MatLike

class ColourScan:
    width: int
    height: int
    step: int
    blur: int
    """How many pixels an edge may be smeared to either side."""
    row: int
    first: int
    last: int
    label: int
    def __init__(
        self, table: bytes, white_balance: tuple[float, float, float], upside_down: bool
    ) -> None: ...
    def begin(self, frame: MatLike, step: int) -> None: ...
    def next_run(self) -> bool: ...
    def meets(self, label: int, side: int) -> int: ...
    def label_at(self, x: int, y: int) -> int: ...
