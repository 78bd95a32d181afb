"""A fake Hugging Face hub. Like the real one, it redirects large files to a second server."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

REPO_ID = "org/tiny"
COMMIT = "c0ffee" * 6 + "1234"
WEIGHTS_FILE = "model.safetensors"


class Request(NamedTuple):
    method: str
    path: str
    token: str | None
    start: int


class FakeHub:
    """Serves one model. Tests inject faults by setting its attributes."""

    def __init__(self, files):
        self.files = files
        self.requests = []
        self.queued_responses = []  # (status, headers) pairs, sent before any default response.
        self.body_filters = [lambda body: body]  # One per download; the last one repeats.
        self.supports_ranges = True
        self.sends_error_codes = True
        self.commit = COMMIT  # With 64 digits, the repository's blob ids are SHA-256 too.
        self.servers = [ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2)]
        self.url, self.storage_url = (f"http://127.0.0.1:{s.server_port}" for s in self.servers)
        for server in self.servers:
            server.hub = self
            threading.Thread(target=server.serve_forever, args=[0.01]).start()

    def stop(self):
        for server in self.servers:
            server.shutdown()
            server.server_close()

    def get_download_offsets(self):
        """Returns the start offset of each GET of the weights."""
        return [r.start for r in self.requests if r.path == "/storage" and r.method == "GET"]

    def handle_request(self, request):
        """Returns the status, headers and body of the response."""
        self.requests.append(request)
        if self.queued_responses:
            return *self.queued_responses.pop(0), b""
        if request.path == "/storage":
            return self.serve_weights(request.start)
        if request.token == "Bearer expired":
            return 401, {"X-Error-Message": "Invalid credentials in Authorization header"}, b""
        name, _, revision_and_file = request.path[1:].partition("/resolve/")
        revision, _, file = revision_and_file.partition("/")
        if name == "tiny":
            return 307, {"Location": f"/{REPO_ID}/resolve/{revision_and_file}"}, b""
        if name != REPO_ID:
            return 401, {}, b""
        if revision not in ("main", "refs%2Fpr%2F1", self.commit):
            return self.make_not_found({"X-Error-Code": "RevisionNotFound"})
        headers = {"X-Repo-Commit": self.commit}
        if file not in self.files:
            return self.make_not_found(headers | {"X-Error-Code": "EntryNotFound"})
        body = self.files[file]
        if file == WEIGHTS_FILE:
            headers["X-Linked-Etag"] = f'"{hashlib.sha256(body).hexdigest()}"'
            headers["X-Linked-Size"] = len(body)
            return 302, headers | {"Location": f"{self.storage_url}/storage"}, b""
        hash_blob = hashlib.sha256 if len(self.commit) == 64 else hashlib.sha1
        git_hash = hash_blob(b"blob %d\0" % len(body) + body).hexdigest()
        return 200, headers | {"ETag": f'W/"{git_hash}"'}, body

    def make_not_found(self, headers):
        return 404, headers if self.sends_error_codes else {}, b""

    def serve_weights(self, start):
        start = start if self.supports_ranges else 0
        weights = self.files[WEIGHTS_FILE]
        headers = {"Content-Length": len(weights) - start}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(weights) - 1}/{len(weights)}"
        body_filter = (
            self.body_filters.pop(0) if len(self.body_filters) > 1 else self.body_filters[0]
        )
        return 206 if start else 200, headers, body_filter(weights[start:])


class Handler(BaseHTTPRequestHandler):
    def send_hub_response(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        request = Request(self.command, self.path, self.headers["Authorization"], start)
        status, headers, body = self.server.hub.handle_request(request)
        self.send_response_only(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_GET = do_HEAD = send_hub_response


@contextmanager
def use_fake_hub(files, cache_directory, monkeypatch):
    """Starts a `FakeHub` of `files`, and points the program's environment at it."""
    hub = FakeHub(files)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HUB_CACHE", str(cache_directory))
    yield hub
    hub.stop()
