"""Panels and layers that several lessons share."""
