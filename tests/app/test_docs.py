"""docs/api.md and docs/reference.md match the code."""

import json
import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

from fitscope import limits as engine_limits
from fitscope.app.api.tasks import MAX_FITTED_BYTES
from fitscope.app.common import limits
from fitscope.app.common.settings import PREFIX, Settings

ROOT = Path(__file__).parents[2]
API_MANUAL = (ROOT / "docs" / "api.md").read_text("utf-8")


def find_examples(language):
    return re.findall(rf"```{language}\n(.*?)```", API_MANUAL, re.DOTALL)


def replace_host(server, example):
    return example.replace("127.0.0.1:8000", server.removeprefix("http://"))


def test_the_curl_example_fits_its_line(server):
    (example,) = find_examples("sh")
    command = shlex.split(replace_host(server, example).replace("\\\n", ""))
    fitted = json.loads(subprocess.check_output(command, timeout=60))["fitted"]
    assert [*fitted["coef"], fitted["intercept"]] == pytest.approx([2, 1])


@pytest.mark.parametrize("example", find_examples("python"), ids=["httpx", "socket", "python"])
def test_a_python_example_prints_what_its_comments_say(server, example, capsys):
    exec(replace_host(server, example), {})
    expected_lines = re.findall(r"print\(.*\)  # (.*)", example)
    assert capsys.readouterr().out.splitlines()[-len(expected_lines) :] == expected_lines


def parse_table(heading):
    """Return {first cell: second cell} of the table whose first column is headed `heading`."""
    table = API_MANUAL.split(f"\n| {heading} |")[1].split("\n\n")[0]
    return dict(row.strip("| ").split(" | ")[:2] for row in table.splitlines()[2:])


def test_each_limit_is_stated_in_its_own_row():
    message_mb = limits.MAX_MESSAGE_BYTES // limits.MB
    assert parse_table("Limit") == {
        "A request": f"{limits.MAX_BODY_BYTES // limits.MB} MB",
        "A socket message": (
            f"{message_mb} MB; past {2 * message_mb} MB the socket closes with code 1009"
        ),
        "JSON nesting": f"{limits.MAX_DEPTH} levels",
        "Rows": f"{engine_limits.MAX_ROWS:,}",
        "Cells, after one-hot and polynomial expansion": f"{engine_limits.MAX_CELLS:,}",
        "Numbers in `history`": f"{engine_limits.MAX_HISTORY_NUMBERS:,}",
        "Edits": f"{engine_limits.MAX_EDITS:,}",
        "`fitted` in a result": f"{MAX_FITTED_BYTES // limits.MB} MB",
    }


def test_each_setting_is_stated_with_its_default():
    assert parse_table("Variable") == {
        f"`{PREFIX}{name.upper()}`": f"`{field.default}`" if field.default else "none"
        for name, field in Settings.model_fields.items()
    }


def test_the_reference_matches_the_registry():
    script = runpy.run_path(str(ROOT / "scripts" / "reference.py"))
    assert script["OUTPUT_PATH"].read_text("utf-8") == script["render_page"](), (
        "run scripts/reference.py"
    )
