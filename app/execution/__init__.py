"""Threads and worker processes, which keep computation off the event loop."""
