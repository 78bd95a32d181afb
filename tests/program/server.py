"""Runs `comity serve` on an ephemeral loopback port, and provides an HTTP client for it."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass

from program import PROGRAM
from prometheus_client.parser import text_string_to_metric_families

ANALYZE_PATH = "/v1alpha1/comments:analyze"
SUGGEST_PATH = "/v1alpha1/comments:suggestscore"


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def read_response(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Response(response.status, response.headers, response.read())


def encode_request(path, body, headers=""):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"POST {path} HTTP/1.1\r\nHost: test\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    return head.encode() + body


def make_analyze_request(text, *attributes, **fields):
    """Returns the body of a Perspective `comments:analyze` request."""
    requested_attributes = {name: {} for name in attributes or ["TOXICITY"]}
    return {"comment": {"text": text}, "requestedAttributes": requested_attributes, **fields}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Server:
    def __init__(self, process, log):
        self.process, self._log = process, log
        line = process.stdout.readline()
        assert line.startswith("Listening on "), self.read_log()
        self.url = line.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def read_log(self):
        return os.pread(self._log.fileno(), 1 << 24, 0).decode()

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def send_request(self, path, body=None, headers=None, method=None):
        """Sends POST if there is a `body`, else GET. `body` is JSON-encoded unless it is bytes."""
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        method = method or ("GET" if body is None else "POST")
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 60)) as client:
            client.request(method, path, body, headers or {})
            response = client.getresponse()
            return Response(response.status, response.headers, response.read())

    def request_json(self, path, body=None, headers=None):
        response = self.send_request(path, body, headers)
        assert response.status == 200, response.body
        return response.json

    def classify(self, *texts, **fields):
        return self.request_json("/v1/classify", {"texts": texts, **fields})["results"]

    def get_metric_samples(self):
        families = text_string_to_metric_families(self.send_request("/metrics").body.decode())
        return [sample for family in families for sample in family.samples]

    def get_metric(self, name, **labels):
        return sum(
            sample.value
            for sample in self.get_metric_samples()
            if sample.name == f"comity_{name}" and labels.items() <= sample.labels.items()
        )


@contextlib.contextmanager
def run_server(model, *arguments, env=None, port=0, **options):
    """Yields a `Server`; `model` may be None. On exit, sends SIGTERM and asserts exit status 0."""
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            [PROGRAM, "serve", *([model] if model else []), f"--port={port}", *map(str, arguments)],
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            env={**os.environ, **(env or {})},
            **options,
        ) as process,
    ):
        try:
            yield (server := Server(process, log))
            process.terminate()
            assert process.wait(60) == 0, server.read_log()
        finally:
            process.kill()
