"""Settings from the environment. The field `time_limit` is the variable FITSCOPE_TIME_LIMIT."""

import os
from functools import cache
from typing import Literal

from pydantic import Field, field_validator

from fitscope.errors import InputError, validate
from fitscope.params import StrictModel
from fitscope.text import Message

PREFIX = "FITSCOPE_"
CPU_COUNT = os.cpu_count() or 1


class Settings(StrictModel):
    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port to listen on.")
    time_limit: float = Field(60, gt=0, description="Seconds of computation for one run.")
    workers: int = Field(2, ge=1, le=64, description="How many heavy jobs run at once.")
    worker_mb: int = Field(3000, ge=500, description="Megabytes for one heavy job, on Linux.")
    max_sockets: int = Field(3000, ge=1, description="How many sockets can be open at once.")
    log_level: Literal["info", "warning", "error"] = Field(
        "warning", description="At info, each request is logged."
    )
    origins: str = Field(
        "", description="Other sites that may call the API and open sockets, comma-separated."
    )
    root_path: str = Field("", description="The path prefix that a proxy strips, such as /ml.")
    redis_url: str = Field("", description="Where rooms are kept, so that they span replicas.")
    max_rooms: int = Field(200, ge=0, description="How many rooms can be open at once.")
    room_size: int = Field(1000, ge=1, description="How many students a room holds.")
    room_minutes: float = Field(
        30, gt=0, le=10_000, description="How long a room outlasts its lecturer's page."
    )

    @field_validator("redis_url")
    @classmethod
    def _validate_redis_url(cls, url: str) -> str:
        if url and not url.startswith(("redis://", "rediss://", "unix://")):
            # The value is not repeated, since it may hold a password.
            raise InputError("redis_url", Message("rooms.redis_url"))
        return url

    @property
    def allowed_origins(self) -> list[str]:
        return [origin.rstrip("/") for origin in self.origins.replace(",", " ").split()]


@cache
def get_settings() -> Settings:
    environment = {name: os.environ.get(PREFIX + name.upper()) for name in Settings.model_fields}
    try:
        return validate(Settings, {name: value for name, value in environment.items() if value})
    except InputError as error:
        raise InputError(PREFIX + error.field.upper(), error.message) from None
