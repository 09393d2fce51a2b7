"""Installs each top-level directory inside `fitscope`, since "core" and "app" would collide with
other projects. pyproject.toml can rename directories, but cannot then discover their packages."""

from setuptools import find_packages, setup

DIRECTORIES = {
    "fitscope": "core",
    "fitscope.app": "app",
    "fitscope.static": "static",
    "fitscope.templates": "templates",
}

subpackages = [
    f"{package}.{name}"
    for package, directory in DIRECTORIES.items()
    for name in find_packages(directory)
]
setup(packages=[*DIRECTORIES, *subpackages], package_dir=DIRECTORIES)
