"""A client with a token, and things to send with it."""

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from annotate.api.tokens import create_token
from morphometry.imaging.pictures import to_png


class Caller:
    def __init__(self, member):
        self.study = member.study
        self.token, self.secret = create_token(user=member.user, name="Test")
        self.client = Client(headers={"Authorization": f"Bearer {self.secret}"})

    def url(self, path):
        if path.startswith("http"):
            return path
        return (
            f"/api/v1{path}"
            if path.startswith("/")
            else f"/api/v1/studies/{self.study.slug}/{path}"
        )

    def get(self, path, **query):
        return self.client.get(self.url(path), query or None)

    def send(self, method, path, /, **body):
        return getattr(self.client, method)(self.url(path), body, content_type="application/json")

    def post(self, path, /, **body):
        return self.send("post", path, **body)

    def upload(self, path, /, **fields):
        return self.client.post(self.url(path), fields)


def ok(reply):
    assert reply.status_code < 300, reply.content
    return reply.json() if reply.status_code != 204 else None


def refusal(reply):
    """The status and the code of an error, which must have the one shape."""
    error = reply.json()
    assert error.keys() == {"code", "detail", "fields"}
    assert error["detail"]
    return reply.status_code, error["code"]


def pixels(seed=0, dtype=np.uint8, shape=(160, 100)):
    return np.random.default_rng(seed).integers(0, np.iinfo(dtype).max, shape, dtype)


def png(name, array):
    return SimpleUploadedFile(name, to_png(array))


def text_file(name, text):
    return SimpleUploadedFile(name, text.encode())
