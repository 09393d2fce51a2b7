"""Figures of a run, for a notebook."""
