"""What a recording holds. Each model is at once the writer's form, the reader's check and the schema."""

import math
from typing import Annotated, Any, ClassVar, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PlainSerializer,
    field_validator,
)

from tlrl_embedded.model.range_sensors import MAX_RAYS
from tlrl_embedded.model.values import Detection, Reading, Scan, Sighting

FORMAT, VERSION = "tlrl-recording", 1
MAX_MESSAGE_BYTES, MAX_POLICY_BYTES = 2**22, 2**26
MAX_PIXELS = 4096 * 2160

STAND_INS = {"inf": 1e308, "-inf": -1e308, "nan": -9e307}
"""For what JSON has no number for. Version 0.1 wrote "Infinity" and "NaN", which a float also accepts."""
_STOOD_FOR = {number: float(name) for name, number in STAND_INS.items()}

Number = Annotated[
    float,
    AfterValidator(lambda value: _STOOD_FOR.get(value, value)),
    PlainSerializer(lambda value: value if math.isfinite(value) else STAND_INS[str(value)], float, "json"),
]
Numbers = Annotated[list[Number], Field(max_length=1024)]
Measured = Annotated[
    Number | None, AfterValidator(lambda value: None if value is None or math.isnan(value) else value)
]
"""Left out by a robot that has no sensor for it."""


class Part(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Message(Part):
    topic: ClassVar[str]
    schema_name: ClassVar[str]


class About(Part):
    model_config = ConfigDict(ser_json_inf_nan="strings")

    package: str
    firmware: str | None
    config: dict[str, Any]
    predictor: list[Numbers]
    axes: list[str]
    actions: list[str]
    learning: bool
    """Whether the attached policy went on learning during the run."""


class ScanPart(Part):
    name: str
    time: FiniteFloat
    ranges: Annotated[list[Number], Field(max_length=MAX_RAYS)]


class ReadingPart(Part):
    time: FiniteFloat
    left: FiniteFloat
    right: FiniteFloat
    neck: FiniteFloat
    ir: Numbers
    beacon: Numbers
    battery: Measured = None
    scans: list[ScanPart] | None = None

    @field_validator("scans", mode="before")
    @classmethod
    def _listed(cls, scans: Any) -> Any:
        """A Reading has them by name, for which Foxglove has no schema."""
        if not (isinstance(scans, dict) and all(isinstance(scan, Scan) for scan in scans.values())):
            return scans
        return [{"name": name, "time": s.time, "ranges": s.ranges} for name, s in scans.items()] or None

    def value(self) -> Reading:
        ir, beacon = tuple(self.ir), tuple(self.beacon)
        battery = math.nan if self.battery is None else self.battery
        scans = {scan.name: Scan(scan.time, tuple(scan.ranges)) for scan in self.scans or ()}
        return Reading(self.time, self.left, self.right, self.neck, ir, beacon, battery, scans=scans)


class DetectionPart(Part):
    name: str
    x: FiniteFloat
    distance: FiniteFloat
    rotation: FiniteFloat | None = None
    left: FiniteFloat | None = None
    right: FiniteFloat | None = None


class SightingPart(Part):
    time: FiniteFloat
    objects: list[DetectionPart]

    @classmethod
    def of(cls, sighting: Sighting) -> Self:
        objects = [
            DetectionPart(
                name=name, x=o.x, distance=o.distance, rotation=o.rotation, left=o.left, right=o.right
            )
            for name, o in sighting.objects.items()
        ]
        return cls(time=sighting.time, objects=objects)

    def value(self) -> Sighting:
        objects = {o.name: Detection(o.x, o.distance, o.rotation, o.left, o.right) for o in self.objects}
        return Sighting(self.time, objects)


class CommandPart(Part):
    left: Number
    right: Number
    neck: Number


class TickMessage(Message):
    topic, schema_name = "/tick", "tlrl.Tick"

    episode: int
    serial: NonNegativeInt
    """Counts an episode's ticks and decisions together, so that a missing one shows."""
    time: FiniteFloat
    reading: ReadingPart
    sighting: SightingPart
    command: CommandPart | None = None


class DecisionMessage(Message):
    topic, schema_name = "/decision", "tlrl.Decision"

    episode: int
    serial: NonNegativeInt
    step: NonNegativeInt
    observation: Annotated[list[FiniteFloat], Field(max_length=1024)]
    reward: FiniteFloat
    added_reward: FiniteFloat
    action: NonNegativeInt | None = None
    terminated: bool
    by_person: bool
    after_break: bool
    in_doubt: bool = False
    primitive: NonNegativeInt | None = None

    def leads_to(self, other: "DecisionMessage") -> bool:
        """Whether the two are the start and the end of one move."""
        adjacent = (other.episode, other.step) == (self.episode, self.step + 1)
        return adjacent and self.action is not None and not (other.after_break or other.in_doubt)


class EpisodeMessage(Message):
    topic, schema_name = "/episode", "tlrl.Episode"

    episode: int
    steps: int
    reward: Number
    success: bool
    seconds: Number
    fault: str | None = None


class Time(Part):
    model_config = ConfigDict(title="time")

    sec: int
    nsec: int


class ImageMessage(Message):
    topic, schema_name = "/camera/image", "foxglove.CompressedImage"

    timestamp: Time
    frame_id: str = "camera"
    data: str = Field(json_schema_extra={"contentEncoding": "base64"})
    format: str = "jpeg"


class Point(Part):
    x: Number
    y: Number


class Colour(Part):
    r: float
    g: float
    b: float
    a: float = 1


class Text(Part):
    timestamp: Time
    position: Point
    text: str
    font_size: float
    text_color: Colour = Colour(r=1, g=1, b=1)
    background_color: Colour = Colour(r=0, g=0, b=0)


class AnnotationsMessage(Message):
    topic, schema_name = "/camera/annotations", "foxglove.ImageAnnotations"

    circles: list[Point] = []
    points: list[Point] = []
    texts: list[Text]


MESSAGES = (TickMessage, DecisionMessage, EpisodeMessage, ImageMessage, AnnotationsMessage)


def schema_of(message: type[Message]) -> dict[str, Any]:
    """With no references and no unions, which Foxglove does not follow. A None is left out when written."""
    schema = message.model_json_schema()
    definitions = schema.pop("$defs", {})

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            return plain(definitions[node["$ref"].rpartition("/")[2]])
        if "anyOf" in node:
            return plain(node["anyOf"][0])
        if "items" in node:
            return node | {"items": plain(node["items"])}
        if "properties" in node:
            return node | {"properties": {name: plain(part) for name, part in node["properties"].items()}}
        return node

    return plain(schema) | {"title": message.schema_name}
