"""Fitscope installed away from its checkout, with the dependencies of the running Python."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.parse import urldefrag, urljoin
from zipfile import ZipFile

import httpx
import pytest

from tests.serving import run_server

ROOT = Path(__file__).parents[2]
DIRECTORIES = {"core": "", "app": "app/", "static": "static/", "templates": "templates/"}
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]
PRINT_PACKAGE_PATHS = """
from importlib.resources import files
for name in ("", ".models", ".app", ".app.web", ".static", ".templates"):
    print(files(f"fitscope{name}"))
"""


def run_command(*command, cwd=None):
    return subprocess.check_output(command, cwd=cwd, text=True)


def list_source_files(*paths):
    """Return the tracked and untracked files under `paths`, except ignored ones."""
    output = run_command(
        "git", "ls-files", "--cached", "--others", "--exclude-standard", *paths, cwd=ROOT
    )
    return [name for name in output.splitlines() if (ROOT / name).exists()]


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The source files as they are now, committed to a repository of their own."""
    directory = tmp_path_factory.mktemp("repository")
    for name in list_source_files(
        *DIRECTORIES, "pyproject.toml", "setup.py", "README.md", "LICENSE"
    ):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, directory / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@fitscope.test"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test", "--no-gpg-sign"]):
        run_command(*git, *arguments, cwd=directory)
    return directory


@pytest.fixture(scope="module")
def wheel(repository):
    run_command(*PIP, "wheel", *OFFLINE, "--wheel-dir", "dist", ".", cwd=repository)
    return next((repository / "dist").glob("*.whl"))


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    expected = {
        f"fitscope/{prefix}{name.removeprefix(f'{directory}/')}"
        for directory, prefix in DIRECTORIES.items()
        for name in list_source_files(directory)
    }
    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def install_package(pip_arguments, directory, expected_root):
    """Install into a new environment in `directory`, and return its `fitscope` command.

    Assert that each package is imported from below `expected_root`, and not from the checkout.
    """
    venv.create(directory, symlinks=sys.platform != "win32")
    paths = sysconfig.get_paths("venv", vars={"base": directory, "platbase": directory})
    # A directory in a .pth file is searched last, and its own .pth files are not processed.
    Path(paths["purelib"], "shared.pth").write_text(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    options = [*OFFLINE, "--ignore-installed", "--no-compile"]
    run_command(python, *PIP[1:], "install", *options, *pip_arguments, cwd=directory)
    paths_output = run_command(python, "-c", PRINT_PACKAGE_PATHS, cwd=directory)
    for path in paths_output.splitlines():
        assert Path(path).is_relative_to(expected_root)
    return shutil.which("fitscope", path=paths["scripts"])


def crawl_site(client, url):
    """Return the status of every same-origin URL that is reachable from / and /docs."""
    statuses, pending_urls = {}, [f"{url}/", f"{url}/docs"]
    while pending_urls:
        if (link_url := pending_urls.pop()) in statuses or not link_url.startswith(f"{url}/"):
            continue
        reply = client.get(link_url)
        statuses[link_url] = reply.status_code
        if reply.headers["content-type"].startswith("text/html"):
            base = re.search(r'<base href="([^"]*)"', reply.text)
            base = urljoin(link_url, base[1] if base else "")
            links = re.findall(r'<(?!base)\w+ [^>]*?\b(?:href|src)="([^"]+)"', reply.text)
            pending_urls += [urldefrag(urljoin(base, link)).url.partition("?")[0] for link in links]
    return statuses


@pytest.mark.parametrize("source", ["wheel", "git", "editable"])
def test_an_installed_copy_serves_every_page_and_asset(source, wheel, repository, tmp_path):
    pip_arguments, expected_root = {
        "wheel": ([wheel], tmp_path),
        "git": ([f"git+{repository.as_uri()}"], tmp_path),
        "editable": (["--editable", repository], repository),
    }[source]
    command = install_package(pip_arguments, tmp_path, expected_root)
    with run_server([command], cwd=tmp_path) as server, httpx.Client(timeout=60) as client:
        statuses = crawl_site(client, server.url)
        assert {link_url for link_url, status in statuses.items() if status != 200} == set()
        assert any("/lessons/" in link_url for link_url in statuses)
        assert client.get(f"{server.url}/vendor/plotly.min.js").status_code == 200
        for name in list_source_files("static", ":!*.py"):
            assert client.get(f"{server.url}/{name}").content == (repository / name).read_bytes(), (
                name
            )
        for data in ({"dataset": "penguins"}, {"dataset": "blobs", "n": 10_000}):
            reply = client.post(f"{server.url}/api/train", json={"model": "gda", "data": data})
            assert reply.json()["status"] == "converged"
