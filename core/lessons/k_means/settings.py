"""The k-means lesson's controls and text."""

from typing import Literal

from fitscope.scene import Controls, control
from fitscope.text import Messages

MAX_K = 8

messages = Messages("k-means")


class Settings(Controls):
    view: Literal["run", "race", "seeding", "seeds", "elbow"] = control("run", change="restart")
    k: int = control(
        3, change="restart", when={"view": ["run", "race", "seeding", "seeds"]}, ge=1, le=MAX_K
    )
    algorithm: Literal["lloyd", "macqueen", "hartigan_wong"] = control(
        "lloyd", change="live", when={"view": ["run"]}
    )
    init: Literal["textbook", "random", "kmeans++", "farthest", "first_k", "random_partition"] = (
        control("textbook", change="restart", when={"view": ["run", "race"]})
    )
    standardize: bool = control(False)
