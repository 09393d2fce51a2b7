"""Uvicorn on the socket that the benchmark passes in, with Fitscope's logging and compression."""

import socket
import sys

import uvicorn
from fastapi import FastAPI

from fitscope.app.transport.compression import FastDeflateProtocol


def serve_app(app: FastAPI) -> None:
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws=FastDeflateProtocol)
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
