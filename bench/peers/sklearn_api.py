"""Training and prediction with FastAPI and scikit-learn. Like Fitscope, it stores nothing."""

from typing import Any

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression, LogisticRegression

from .hosting import serve_app

app = FastAPI()


class Rows(BaseModel):
    X: list[list[float]]
    y: list[float] | None = None


class Experiment(BaseModel):
    model: str
    data: Rows
    params: dict[str, Any] = {}


class PredictRequest(BaseModel):
    fitted: dict[str, Any]
    X: list[list[float]]


class PredictResponse(BaseModel):
    predictions: list[int]
    probabilities: list[list[float]]


def linear_regression(X: Any, y: Any) -> dict[str, Any]:
    model = LinearRegression().fit(X, y)
    predicted = model.predict(X)
    mse = metrics.mean_squared_error(y, predicted)
    mae, r2 = metrics.mean_absolute_error(y, predicted), metrics.r2_score(y, predicted)
    return {
        "fitted": {"coef": model.coef_.tolist(), "intercept": float(model.intercept_)},
        "metrics": {"mse": mse, "rmse": mse**0.5, "mae": mae, "r2": r2},
    }


def logistic_regression(X: Any, y: Any) -> dict[str, Any]:
    model = LogisticRegression(alpha=0, solver="newton-cholesky").fit(X, y)
    confusion = metrics.confusion_matrix(y, model.predict(X)).tolist()
    (tn, fp), (fn, tp) = confusion
    return {
        "fitted": {"coef": model.coef_[0].tolist(), "intercept": float(model.intercept_[0])},
        "metrics": {
            "accuracy": (tp + tn) / len(y),
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "confusion": confusion,
        },
    }


def kmeans(X: Any, _: Any, k: int, n_init: int) -> dict[str, Any]:
    model = KMeans(k, n_init=n_init, random_state=0).fit(X)
    return {
        "fitted": {"centroids": model.cluster_centers_.tolist()},
        "metrics": {"sse": float(model.inertia_), "sizes": np.bincount(model.labels_).tolist()},
        "labels": model.labels_.tolist(),
    }


MODELS: dict[str, Any] = {f.__name__: f for f in (linear_regression, logistic_regression, kmeans)}


@app.post("/api/train")
def train(request: Experiment) -> dict[str, Any]:
    X, y = np.array(request.data.X), np.array(request.data.y)
    result: dict[str, Any] = MODELS[request.model](X, y, **request.params)
    return result


@app.post("/api/predict")
def predict(request: PredictRequest) -> PredictResponse:
    model = LogisticRegression()
    model.coef_, model.classes_ = np.array([request.fitted["coef"]]), np.arange(2)
    model.intercept_ = np.array([request.fitted["intercept"]])
    probabilities = model.predict_proba(np.array(request.X))
    return PredictResponse(
        predictions=probabilities.argmax(1).tolist(), probabilities=probabilities.tolist()
    )


if __name__ == "__main__":
    serve_app(app)
