"""A scene's exports, parsed and executed as a user would."""

import contextlib
import csv
import io
import json
import re
from ast import literal_eval
from functools import cached_property

import numpy as np
import pandas as pd

import fitscope
from fitscope.export import ExportOptions, export
from fitscope.training.experiment import Training


def run_script(script):
    """The script's variables, and the literals that it prints as "name: value"."""
    variables, output = {"__name__": "script"}, io.StringIO()
    with contextlib.redirect_stdout(output):
        exec(script, variables)
    printed = {}
    for name, value in re.findall(r"(?m)^(\w[\w ]*): ([-\d\[].*)$", output.getvalue()):
        printed[name] = literal_eval(value)
    return variables, printed


class Exports:
    """The files of one run at one tick."""

    def __init__(self, slug, setup, scene, tick, run_name):
        self.slug, self.setup, self.scene = slug, setup, scene
        self.tick, self.run_name = tick, run_name
        self.frame = scene.frame(tick)
        self.expected_output = {}  # numbers on screen that a script must print, by name

    def get_text(self, what):
        request = ExportOptions(what=what, tick=self.tick, track=self.run_name)
        return export(request, self.slug, self.setup, self.scene, "en").text

    @cached_property
    def rows(self):
        text = io.StringIO(self.get_text("data"))
        return pd.read_csv(text, keep_default_na=False)

    @cached_property
    def fitted(self):
        return json.loads(self.get_text("fitted"))

    @cached_property
    def last_history_row(self):
        return list(csv.DictReader(io.StringIO(self.get_text("history")[1:])))[-1]

    def get_subset(self, name):
        if "split" in self.rows:
            return self.rows[self.rows["split"] == name]
        return self.rows if name == "training" else self.rows[:0]

    def get_features(self, rows):
        """The columns that the model names. One named "column=value" is 0 or 1."""
        columns = {}
        for name in (column["name"] for column in self.fitted["columns"]):
            source, _, value = name.partition("=")
            columns[name] = rows[name] if name in rows else 1.0 * (rows[source] == value)
        return pd.DataFrame(columns)

    def predict(self, rows=None, part="predictions"):
        features = self.get_features(self.rows if rows is None else rows)
        return np.array(fitscope.predict(self.fitted, features)[part])

    def get_targets(self, rows=None):
        return (self.rows if rows is None else rows)[self.setup.data.target].to_numpy()

    def compute_mse(self, rows=None):
        return np.mean((self.predict(rows) - self.get_targets(rows)) ** 2)

    def count_errors(self, rows=None):
        return int(np.sum(self.predict(rows) != self.get_targets(rows)))

    def run_curl(self):
        """Return the model of the first request, passing its body to the engine without HTTP."""
        endpoint, body = re.search(r"/api/(\w+) .*\n(.*)\n", self.get_text("curl")).groups()
        request = json.loads(body)
        return Training(request).finish().fitted if endpoint == "train" else request["fitted"]
