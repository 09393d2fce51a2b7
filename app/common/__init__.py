"""Settings, limits, logging and JSON, for every other package of the server."""
