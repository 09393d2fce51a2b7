import json

import pytest
from fastapi.testclient import TestClient

from fitscope import read_table
from fitscope.app.api.uploads import TableReply
from fitscope.app.main import create_app
from tests.published import REFERENCE_DIRECTORY, load_case, needs_reference

SMALL = b"x;kind\n1,5;1\n2,5;2\n?;1\n3,5;1\n4,5;2\n5,5;2\n"


@pytest.fixture(scope="module")
def client():
    with TestClient(create_app()) as client:
        yield client


def post_training_file(client, content, **form):
    return client.post("/api/train/file", files={"file": content}, data=form)


def read_reference_file(name):
    return (REFERENCE_DIRECTORY / "wild" / name).read_bytes()


def test_tables_gives_the_table_with_counts_and_guesses(client):
    reply = client.post("/api/tables", content=SMALL).json()
    TableReply.model_validate(reply)
    assert reply == read_table(SMALL).to_json()
    assert reply["columns"][0] == {"name": "x", "type": "number", "missing": 1}
    assert reply["guesses"]["classification"] == {
        "features": ["x"],
        "target": "kind",
        "confident": True,
    }


def test_tables_takes_options_and_a_language(client, monkeypatch):
    from fitscope import text

    load_original = text.load_catalog
    monkeypatch.setattr(text, "get_entry", text.get_entry.__wrapped__)
    monkeypatch.setattr(
        text,
        "load_catalog",
        lambda t, lang: {"no_header": "无"} if lang == "zh" else load_original(t, lang),
    )
    reply = client.post("/api/tables?lang=zh-CN&decimal=,", content=b"1,234;1\n2,500;2\n").json()
    assert reply["rows"][0] == [1.234, 1]
    assert reply["notes"] == [{"code": "tables.no_header", "message": "无"}]


def test_tables_rejects_invalid_requests(client):
    pdf = client.post("/api/tables", content=b"%PDF-1.7")
    assert (pdf.status_code, pdf.json()["code"]) == (422, "tables.other_format")
    assert client.post("/api/tables", files={"file": SMALL}).json()["code"] == "tables.multipart"
    assert client.post("/api/tables?lang=e/n", content=SMALL).json()["field"] == "lang"
    assert client.post("/api/tables", content=b"1," * 20_000).status_code == 413


@needs_reference
def test_auto_gives_the_books_quadratic(client):
    published_case = load_case("islr_auto_quadratic")["published"]
    form = {"target": "mpg", "features": "horsepower", "params": '{"degree": 2}'}
    result = post_training_file(
        client, read_reference_file("Auto.csv"), model="linear_regression", **form
    ).json()
    assert result["fitted"]["coef"] == pytest.approx(published_case["coef"], abs=5e-5)
    assert result["fitted"]["intercept"] == pytest.approx(published_case["intercept"], abs=5e-5)
    assert result["notes"][0]["message"].startswith("5 rows of 397 were dropped")


@needs_reference
def test_watermelons_give_the_books_product(client):
    published_case = load_case("watermelon_mixed_nb")
    params = '{"alpha": 0, "unbiased": true}'
    result = post_training_file(
        client, read_reference_file("watermelon_3_gbk.csv"), model="naive_bayes", params=params
    ).json()
    query = {"fitted": result["fitted"], "X": [published_case["model"]["query"]]}
    reply = client.post("/api/predict", json=query).json()
    no, yes = published_case["published"]["joint"]
    assert reply["predictions"] == ["是"]
    assert reply["probabilities"][0][0] == pytest.approx(no / (no + yes), rel=0.02)


@needs_reference
@pytest.mark.parametrize("columns", [{}, {"target": "2", "features": ["0", "1"]}])
def test_a_file_without_a_header_trains(client, columns):
    published_case = load_case("ng_ex2_logistic")["published"]
    result = post_training_file(
        client, read_reference_file("ex2data1.txt"), model="logistic_regression", **columns
    ).json()
    assert result["fitted"]["coef"] == pytest.approx(published_case["coef"], abs=5e-4)
    assert json.dumps(result["fitted"]["classes"]) == "[0, 1]"


def test_seed_history_and_test_fraction(client):
    form = {"seed": 3, "history": True, "test_fraction": 0.4}
    result = post_training_file(client, SMALL, model="linear_regression", **form).json()
    assert result["history"][0]["step"] == 0
    assert result["test_metrics"]["mse"] >= 0


@pytest.mark.parametrize(
    ("form", "field"),
    [
        ({"model": "gdaa"}, "model"),
        ({"target": "knid"}, "target"),
        ({"features": "9"}, "features"),
        ({"params": "{k: 1}"}, "params"),
        ({"params": "[]"}, "params"),
        ({"params": '{"k": 1}'}, "params.k"),
        ({"test_fraction": "2"}, "test_fraction"),
        ({"feature": "x"}, "feature"),
    ],
)
def test_an_invalid_field_is_named(client, form, field):
    reply = post_training_file(client, SMALL, **{"model": "gda"} | form)
    assert (reply.status_code, reply.json()["field"]) == (422, field)


def test_openapi_describes_both_routes(client):
    paths = client.app.openapi()["paths"]
    assert "multipart/form-data" in paths["/api/train/file"]["post"]["requestBody"]["content"]
    assert "TableReply" in json.dumps(paths["/api/tables"]["post"]["responses"]["200"])
