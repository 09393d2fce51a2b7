# Any image with Python 3.14 and its venv module will do.
ARG BASE_IMAGE=python:3.14.8-slim-trixie

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
COPY requirements-fast.txt .
RUN python3 -m venv /opt/fitscope && /opt/fitscope/bin/pip install -r requirements-fast.txt
COPY . .
RUN /opt/fitscope/bin/pip install --no-deps .

FROM ${BASE_IMAGE}
COPY --from=build /opt/fitscope /opt/fitscope
ENV PATH=/opt/fitscope/bin:$PATH \
    PYTHONDONTWRITEBYTECODE=1 \
    FITSCOPE_HOST=0.0.0.0 \
    FITSCOPE_PORT=8000
USER 10001:10001
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=15s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['FITSCOPE_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["fitscope", "--no-browser"]
