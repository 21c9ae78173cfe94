from typing import Final

MAX_VALUE: Final[float]

class Kernel:
    def __init__(self, layout: object, actions: int) -> None: ...
