"""The catalog routes, OpenAPI and Swagger UI."""

import json
import re
from hashlib import sha256
from importlib.resources import files

import pytest

from fitscope.app.api import tasks
from fitscope.app.transport.middleware import CONTENT_SECURITY_POLICY
from fitscope.datasets import DATASETS
from fitscope.models.registry import MODELS


def test_every_model_is_listed_with_its_parameters(client):
    models = client.get("/api/models").json()
    assert [model["name"] for model in models] == list(MODELS)
    for model in models:
        assert model["summary"]
        assert all(schema["description"] for schema in model["params"]["properties"].values())


def test_every_data_set_is_listed_with_its_options(client):
    datasets = {dataset["name"]: dataset for dataset in client.get("/api/datasets").json()}
    assert list(datasets) == list(DATASETS)
    assert "noise" in datasets["moons"]["options"]["properties"]


@pytest.mark.parametrize("path", ["/api/train", "/api/predict"])
def test_openapi_is_typed_and_its_examples_run(client, path):
    document = client.get("/openapi.json").json()
    for reference in re.findall(r'"\$ref": "([^"]+)"', json.dumps(document)):
        assert reference.removeprefix("#/components/schemas/") in document["components"]["schemas"]
    operation = document["paths"][path]["post"]
    assert set(operation["responses"]) == {"200", "413", "422", "503"}
    examples = operation["requestBody"]["content"]["application/json"]["examples"]
    assert {client.post(path, json=e["value"]).status_code for e in examples.values()} == {200}


def test_a_prediction_has_notes(client):
    data = {"X": ["Rain", "Rain", "Sun"], "y": ["bus", "bus", "bike"]}
    fitted = client.post("/api/train", json={"model": "naive_bayes", "data": data}).json()["fitted"]
    reply = client.post("/api/predict", json={"fitted": fitted, "X": ["sun", "Fog"]}).json()
    assert reply["predictions"] == ["bike", "bus"]
    codes = [note["code"] for note in reply["notes"]]
    assert codes == ["data.prediction.spelling", "data.prediction.ignored"]


def test_too_many_edits_are_413(client):
    experiment = {"model": "perceptron", "data": {"dataset": "xor"}, "edits": [{"step": 1}] * 201}
    response = client.post("/api/train", json=experiment)
    assert (response.status_code, response.json()["field"]) == (413, "edits")


def test_an_oversized_fitted_model_is_replaced_by_a_note(monkeypatch):
    body = json.dumps({"model": "knn", "data": {"dataset": "moons"}}).encode()
    complete = json.loads(tasks.run_training(body))
    sent_size = len(json.dumps(complete["fitted"], separators=(", ", ":")))
    monkeypatch.setattr(tasks, "MAX_FITTED_BYTES", sent_size - 100)
    reply = json.loads(tasks.run_training(body))
    assert (reply["fitted"], reply["metrics"]) == (None, complete["metrics"])
    assert [note["code"] for note in reply["notes"]] == ["run.fitted_too_large"]


@pytest.mark.parametrize("path", ["/healthz", "/docs", "/docs/swagger-ui.css", "/nothing"])
def test_every_response_has_the_policy_and_no_cors(client, path):
    headers = client.get(path, headers={"Origin": "http://other.test"}).headers
    assert headers["content-security-policy"] == CONTENT_SECURITY_POLICY
    assert not {"access-control-allow-origin", "x-frame-options"} & set(headers)


def test_plotly_is_served_unchanged_except_for_parentheses_around_its_factory(client):
    original = (files("plotly") / "package_data/plotly.min.js").read_bytes()
    start, end = original.index(b"() => {"), original.rindex(b"}") + 1
    expected = b"%b(%b)%b" % (original[:start], original[start:end], original[end:])
    assert sha256(client.get("/vendor/plotly.min.js").content).digest() == sha256(expected).digest()


def test_swagger_ui_trains_a_model_offline_under_a_path_prefix(browser, client, server):
    prefix, urls, errors = f"{server}/ml/", [], []

    def proxy_request(route):
        request = route.request
        urls.append(request.url)
        if not request.url.startswith(prefix):
            return route.abort()
        path = request.url.removeprefix(prefix)
        reply = client.request(request.method, path, content=request.post_data)
        headers = {
            name: reply.headers[name] for name in ("content-type", "content-security-policy")
        }
        return route.fulfill(status=reply.status_code, headers=headers, body=reply.content)

    with browser.new_context() as context:
        page = context.new_page()
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", errors.append)
        page.route("**/*", proxy_request)
        page.goto(f"{prefix}docs")
        page.locator('[data-path="/api/train"]').click()
        page.get_by_role("button", name="Execute").click()
        assert '"converged"' in page.locator(".live-responses-table").inner_text()
    assert errors == []
    assert all(url.startswith(prefix) for url in urls)
