"""Routes that take a user's file: reading it as a table, and training on it."""

import pickle
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from pydantic import BaseModel, ConfigDict, Field
from starlette.formparsers import MultiPartParser

from fitscope.app.common.json_codec import dump_json, parse_json
from fitscope.app.common.limits import MAX_BODY_BYTES, MB, SMALL_BODY_BYTES
from fitscope.app.execution.cost_estimate import MAX_LIGHT_ROWS, is_heavy_table_training
from fitscope.app.execution.threads import abort_short_job_if, run_in_thread, run_with_fallback
from fitscope.app.execution.workers import run_in_process
from fitscope.app.transport.jobs import respond_with_json, run_job
from fitscope.data.training_data import Task
from fitscope.errors import InputError, format_excerpt
from fitscope.models.registry import MODELS, find_model
from fitscope.tables import Table, read_table
from fitscope.text import ENGLISH, Message
from fitscope.training.table_training import make_table_training

from .schemas import ERROR_RESPONSES, Note, TrainReply
from .tasks import finish_training

router = APIRouter(prefix="/api")

# An upload stays in memory: nothing of it is left on a disk, and no disk need be writable.
MultiPartParser.spool_max_size = MAX_BODY_BYTES

_MAX_THREAD_FILE_BYTES = 64_000  # of text; parsed within the thread budget in any layout
_SMALL_TABLE_BYTES = 2 * MB
_WORKBOOK_SIGNATURES = (b"PK", b"\xd0\xcf\x11\xe0")  # zip for xlsx and ods, OLE for xls
# Without this, Swagger UI joins the features with commas into one field.
_FORM_ENCODING = {"encoding": {"features": {"style": "form", "explode": True}}}
_BINARY_SCHEMA = {"schema": {"type": "string", "format": "binary"}}


class ReaderOptions(BaseModel):
    """Options that override the table reader's detection."""

    header: bool | None = Field(None, description="Whether the first row holds the names.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark.")
    sheet: str | None = Field(None, description="The name of a workbook's sheet.")
    encoding: str | None = Field(None, description="A text file's codec, such as cp1252 or gbk.")
    date_order: Literal["day_first", "month_first"] | None = Field(
        None, description="How to read a date such as 01/02/2024."
    )

    def get_reader_options(self) -> dict[str, Any]:
        return self.model_dump(include=set(ReaderOptions.model_fields), exclude_none=True)


class TableQuery(ReaderOptions):
    lang: str = Field(
        ENGLISH, pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$", description="The notes' language."
    )


def _adapt_form_schema(schema: dict[str, Any]) -> None:
    """For Swagger UI: put the required fields first, and leave the nullable ones blank."""
    fields = schema["properties"]
    schema["properties"] = {name: fields[name] for name in schema["required"]} | fields
    for field_schema in fields.values():
        # Without an example it prefills `true` or "string". A blank form field counts as absent.
        if {"type": "null"} in field_schema.get("anyOf", []):
            field_schema["examples"] = [""]


class TrainForm(ReaderOptions):
    model_config = ConfigDict(extra="forbid", json_schema_extra=_adapt_form_schema)

    file: UploadFile = Field(
        description="CSV, TSV, whitespace-separated text, ARFF, xlsx, xls or ods."
    )
    model: str = Field(
        description="A name from /api/models.", json_schema_extra={"enum": [*MODELS]}
    )
    target: str | None = Field(None, description="A column's name or zero-based number.")
    features: list[str] = Field([], description="Names or zero-based numbers, one in each field.")
    params: str = Field("{}", description="The model's parameters, as a JSON object.")
    seed: int = Field(0, description="Decides every random choice.")
    history: bool = Field(False, description="Whether the result holds the frames.")
    test_fraction: float = Field(0, description="The share of rows held out.")


class ColumnReply(BaseModel):
    name: str
    type: Literal["number", "text"]
    missing: int = Field(description="How many of its cells are null.")
    date: bool = Field(False, description="Whether its numbers are days since 1970-01-01.")


class GuessReply(BaseModel):
    features: list[str]
    target: str | None
    confident: bool = Field(description="False if the target is a weak guess, to be confirmed.")


class TableReply(BaseModel):
    format: Literal[1]
    columns: list[ColumnReply]
    rows: list[list[float | str | None]] = Field(
        description="Missing cells are null. Text in a number column is a stray, named in a note."
    )
    notes: list[Note]
    guesses: dict[Task, GuessReply] = Field(description="Likely columns for each kind of model.")
    sheets: list[str] | None = Field(None, description="All of a workbook's sheets.")


@router.post(
    "/tables",
    response_model=TableReply,
    responses=ERROR_RESPONSES,
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/octet-stream": _BINARY_SCHEMA}}
    },
)
async def read_a_table(request: Request, query: Annotated[TableQuery, Query()]) -> Response:
    """Read the raw bytes of a CSV, TSV, whitespace-separated, ARFF, xlsx, xls or ods file.

    Nothing is stored.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("body", Message("tables.multipart"))
    content = await request.body()
    language = query.lang.partition("-")[0]
    return await respond_with_json(
        request, _run_reader(_read_table_as_json, content, query.get_reader_options(), language)
    )


@router.post(
    "/train/file",
    response_model=TrainReply,
    responses=ERROR_RESPONSES,
    openapi_extra={"requestBody": {"content": {"multipart/form-data": _FORM_ENCODING}}},
)
async def train_on_a_file(
    request: Request, form: Annotated[TrainForm, Form(media_type="multipart/form-data")]
) -> Response:
    """Train on an uploaded table. Columns that are not named are guessed, and a note says how."""
    find_model(form.model)
    experiment = form.model_dump(include={"model", "seed", "history", "test_fraction"})
    experiment["params"] = _parse_params(form.params)
    content = await form.file.read()
    features = [name for name in form.features if name]  # a form sends a blank field as ""
    job = _run_training(
        content, form.get_reader_options(), experiment, features or None, form.target or None
    )
    return await respond_with_json(request, job)


async def _run_reader[T](function: Callable[..., T], content: bytes, *args: Any) -> T:
    """`function(content, *args)` in a thread or a reader process, never behind training."""
    # However small a workbook is, it may unpack to millions of cells.
    is_heavy = len(content) > _MAX_THREAD_FILE_BYTES or content.startswith(_WORKBOOK_SIGNATURES)
    if not is_heavy:
        # The first import of pandas would use up the thread's deadline.
        await run_in_thread(import_module, "fitscope.tables.reader")
    return await run_job(function, content, *args, is_heavy=is_heavy, pool="reader")


async def _run_training(content: bytes, options: dict[str, Any], *training_args: Any) -> bytes:
    """Train in a thread if the table and the experiment are small, and otherwise in a worker."""
    table = None
    if len(content) <= SMALL_BODY_BYTES:
        table = await _run_reader(_read_small_table, content, options)
    return await run_with_fallback(
        partial(_train_on_table, table, *training_args) if table else None,
        partial(run_in_process, _train_on_file, content, options, *training_args),
    )


def _parse_params(text: str) -> Any:
    try:
        return parse_json(text.encode(errors="replace") or b"{}")
    except InputError:
        raise InputError("params", Message("tables.bad_params", got=format_excerpt(text))) from None


def _read_table_as_json(content: bytes, options: dict[str, Any], language: str) -> bytes:
    return dump_json(read_table(content, **options).to_json(language))


def _read_small_table(content: bytes, options: dict[str, Any]) -> Table | None:
    """The table, or None if it is too large to hold in the server's process."""
    table = read_table(content, **options)
    is_small = len(table) <= MAX_LIGHT_ROWS and len(pickle.dumps(table)) <= _SMALL_TABLE_BYTES
    return table if is_small else None


def _train_on_file(content: bytes, options: dict[str, Any], *training_args: Any) -> bytes:
    return _train_on_table(read_table(content, **options), *training_args)


def _train_on_table(
    table: Table, experiment: dict[str, Any], features: list[str] | None, target: str | None
) -> bytes:
    abort_short_job_if(is_heavy_table_training, table, experiment, features, target)
    return finish_training(make_table_training(table, experiment, features, target))
