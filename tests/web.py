"""A plain HTTP client for tests, which shares no code with the server."""

import http.client
import json
from typing import Any, NamedTuple
from urllib.parse import urlsplit

SERVICE = "/fastsep.v1.FastsepService/"
JSON = {"Content-Type": "application/json"}
SMOKING = {"alias": "smoking"}


class Reply(NamedTuple):
    status: int
    headers: Any
    body: Any

    @property
    def error(self):
        return self.status, self.body["code"], self.body["message"]


class Http:
    """Each request has a connection of its own. `tls` is an `ssl.SSLContext`."""

    def __init__(self, server, tls=None, headers=None):
        self.url = server.events("ready")[0]["http"]
        self.address = urlsplit(self.url).hostname, urlsplit(self.url).port
        self._tls, self._headers = tls, headers or {}

    def connect(self):
        if self._tls:
            return http.client.HTTPSConnection(*self.address, timeout=120, context=self._tls)
        return http.client.HTTPConnection(*self.address, timeout=120)

    def request(self, verb, path, body=None, headers=None):
        connection = self.connect()
        try:
            connection.request(verb, path, body, self._headers | (headers or {}))
            return reply_on(connection)
        finally:
            connection.close()

    def post(self, method, document, headers=None):
        """`document` is a dict, or else the body as it is."""
        body = json.dumps(document) if isinstance(document, dict) else document
        return self.request("POST", SERVICE + method, body, JSON | (headers or {}))

    def ask(self, method, graph=SMOKING, /, **fields):
        """The answer to a call that must succeed."""
        reply = self.post(method, {"graph": graph, **fields})
        assert reply.status == 200, reply.body
        return reply.body

    def pages(self, method, graph, /, **fields):
        pages = [self.ask(method, graph, **fields)]
        while (progress := pages[-1]["progress"])["truncated"]:
            pages.append(self.ask(method, graph, **fields, resume_token=progress["resume_token"]))
        assert all(page["progress"]["done"] for page in pages)
        return pages

    def begin(self, method, length, headers=None):
        """A connection that has sent the headers of a call, and nothing of its body."""
        connection = self.connect()
        connection.putrequest("POST", SERVICE + method)
        for name, value in (JSON | {"Content-Length": length} | (headers or {})).items():
            connection.putheader(name, value)
        connection.endheaders()
        return connection


def reply_on(connection):
    response = connection.getresponse()
    body = response.read()
    is_json = body and response.getheader("content-type") == "application/json"
    return Reply(response.status, response.headers, json.loads(body) if is_json else body)
