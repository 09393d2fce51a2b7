"""Validated training data, and its construction from a user's arrays."""
