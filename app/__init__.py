"""FastAPI: pages, REST, sockets and the command line."""
