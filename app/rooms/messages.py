"""Client messages of WS /ws/room. The handshake is a LeadMessage or a FollowMessage."""

from typing import Annotated, Any, Literal

from pydantic import Field, FiniteFloat

from fitscope.app.common.json_codec import parse_json
from fitscope.errors import TooLargeError, validate
from fitscope.lessons import find_lesson
from fitscope.params import StrictModel
from fitscope.scene.state import Coordinate, LessonState
from fitscope.text import Message

MAX_LECTURER_MESSAGE_BYTES = 500_000  # bytes
MAX_STUDENT_MESSAGE_BYTES = 1_000

Token = Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
PanelName = Annotated[str, Field(max_length=60)]
FinitePair = tuple[FiniteFloat, FiniteFloat]


class PlotViewport(StrictModel):
    zoom: tuple[FinitePair, FinitePair] | None = None  # x and y ranges; exponents on a log axis
    angles: FinitePair | None = None  # azimuth and elevation of a 3-D plot, in radians


class DerivationState(StrictModel):
    open: bool = False
    line_count: int = Field(1, ge=1, le=1000)


class ViewState(StrictModel):
    """Display state that is not part of the experiment. `plots` omits default viewports."""

    plots: dict[PanelName, PlotViewport] = Field({}, max_length=50)
    derivations: list[DerivationState] = Field([], max_length=50)
    active_derivation: int | None = Field(None, ge=0, lt=50)  # index of the one on screen


class Cue(StrictModel):
    """The lecturer's playback position, poll and view state."""

    at: int = Field(0, ge=0, lt=2**53)
    playing: bool = False
    speed: float = Field(1, gt=0, le=64)
    question: Token | None = None  # unique per poll; None while no poll is displayed
    asking: bool = False  # whether guesses are accepted
    veiled: bool = False
    revealed: bool = False
    view: ViewState = ViewState()
    unshared: bool = False  # the lecturer's experiment cannot be relayed


class ShowMessage(StrictModel):
    type: Literal["show", "end"]
    cue: Cue = Cue()
    state: dict[str, Any] | None = None  # only when it has changed


class LeadMessage(StrictModel):
    type: Literal["lead"]
    secret: Token
    cue: Cue = Cue()
    state: dict[str, Any]


class Tap(StrictModel):
    panel: PanelName
    xy: tuple[Coordinate, Coordinate]


class Guess(StrictModel):
    question: Token
    choice: int | None = Field(None, ge=0, lt=20)
    tap: Tap | None = None


class SeatMessage(StrictModel):
    type: Literal["seat"]
    following: bool = True
    guess: Guess | None = None


class FollowMessage(StrictModel):
    type: Literal["follow"]
    room: str = Field(pattern=r"^[0-9A-Z]{52}$")
    voter: Token  # lets a student change a guess; the lecturer never sees it
    following: bool = True


def parse_message(body: bytes, limit: int) -> Any:
    if len(body) > limit:
        raise TooLargeError("body", Message("rooms.too_large", limit=limit // 1000))
    return parse_json(body)


def validate_lesson_slug(state: dict[str, Any]) -> str:
    """Validate `state` and return its lesson's slug, to which students' pages navigate."""
    return find_lesson(validate(LessonState, state, "state").lesson).slug
