"""Experiments, results and prediction: the implementation of the public API."""
