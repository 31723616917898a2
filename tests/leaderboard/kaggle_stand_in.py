"""A stand-in for Kaggle's API on loopback, and the environment that points the client at it."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "made-up-key-0123"
HANG_UP = "hang up"


class StandIn(ThreadingHTTPServer):
    """`replies[step]` is a list of (status, body), used in turn; the last repeats. None hangs, and
    `HANG_UP` closes the connection without a word.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.hanging, self.closing = threading.Event(), threading.Event()
        place = {"token": "blob", "createUrl": f"{self.address}/Put?signature=signed"}
        self.replies = {
            "IntrospectToken": [(200, {"active": True, "username": "entrant"})],
            "GetCompetition": [(200, {"evaluationMetric": "Roc Auc Score"})],
            "StartSubmissionUpload": [(200, place)],
            "Put": [(200, {})],
            "CreateSubmission": [(200, {"message": "Submitted", "ref": 41})],
            "GetSubmission": [(200, {"ref": 41, "status": "COMPLETE", "publicScore": "0.81234"})],
            "DownloadDataFiles": [(302, f"{self.address}/archive.zip")],
        }

    def bodies(self, step):
        return [body for name, body in self.requests if name == step]

    def environment(self, home):
        """Built from nothing, so that no real credential or proxy can leak in."""
        return {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(home),
            "KAGGLE_API_ENVIRONMENT": "LOCALHOST",
            # The client's local mode is fixed to port 80; as its proxy, we get any port.
            "HTTP_PROXY": self.address,
            "HTTPS_PROXY": self.address,
            "KAGGLE_USERNAME": "entrant",
            "KAGGLE_KEY": KEY,
        }


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        step = self.path.split("?")[0].rsplit("/", 1)[-1]
        length = int(self.headers.get("Content-Length", 0))
        self.server.requests.append((step, self.rfile.read(length)))
        replies = self.server.replies[step]
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        if reply is None:
            self.server.hanging.set()
            self.server.closing.wait()
            return
        if reply == HANG_UP:
            return
        status, body = reply
        self.send_response(status)
        if status == 302:
            self.send_header("Location", body)
        if not isinstance(body, bytes):
            self.send_header("Content-Type", "application/json")
            body = json.dumps(body).encode()
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass
