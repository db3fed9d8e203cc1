"""Asking every route, and taking apart what comes back."""

import csv
import gzip
import io
import re
import zipfile
from operator import attrgetter

from django.db import transaction
from django.test import Client

from annotate.api.tokens import create_token
from tests.blinding.world import FORMULA, TAG


class Visitor:
    """Someone with a browser and a token. Nothing that they change outlasts the request."""

    def __init__(self, world, role):
        self.world, self.role = world, role
        self.client, self.headers, self.session = Client(raise_request_exception=False), {}, {}
        if user := world.users.get(role):
            self.client.force_login(user)
            self.session = {"sessionid": self.client.cookies["sessionid"].value}
            self.headers = {"Authorization": f"Bearer {create_token(user=user, name='Walk')[1]}"}

    def path(self, route, **chosen):
        """With their own assignment and export, or else with somebody else's."""
        w = self.world
        w.export = w.exports.get(self.role, w.exports["manager"])
        values = {"slug": w.study.slug, "pk": w.case.pk, "secret": w.secret, "format": "landmarks"}
        values |= {"token": w.turns.get(self.role, w.turns["blind"]).token, "name": "report.zip"}
        values |= {"number": 1, "version": 1, "level": 0, "column": 0, "row": 0}
        values |= {"key": "unknown", "uidb36": "0"}
        for part, name in chosen.items():
            found = attrgetter(name)(w) if isinstance(name, str) else name
            values[part] = getattr(found, "pk", found)
        return "/" + route.template % values

    def ask(self, route, method, url, body=None):
        """The first status, and the content of all that a browser would go on to show."""
        self.client.cookies.clear()
        self.client.cookies.load(self.session)
        options = {"headers": self.headers if route.api_methods else {}}
        if route.api_methods and not route.takes_files:
            body = body or {}
        if method != "GET" and isinstance(body, dict):
            options |= {"data": body, "content_type": "application/json"}
        elif method == "POST" and body:
            options["data"] = dict(body)
        with transaction.atomic():
            reply = getattr(self.client, method.lower())(url, **options)
            contents = list(unpacked(reply))
            if reply.status_code == 302 and not is_sent_to_sign_in(reply):
                contents += unpacked(self.client.get(reply.url))
            transaction.set_rollback(True)
        return reply, contents


def is_sent_to_sign_in(reply):
    return reply.status_code == 302 and reply.url.startswith("/accounts/login/")


def unpacked(reply):
    """The headers, the body and every file in it, each as its type or name and its text."""
    body = reply.getvalue()
    if reply.get("Content-Encoding") == "gzip":
        body = gzip.decompress(body)
    yield "headers", str(reply.headers)
    yield from _files(reply.get("Content-Type", ""), body)


def _files(kind, content):
    if not content.startswith(b"PK\3\4"):
        yield kind, content.decode(errors="replace")
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            yield "name", name
            yield from _files(name, archive.read(name))


def live_text(kind, text):
    """What a user's text would do, if it would be anything but shown."""
    if re.search(r"html|svg|\.xml", kind) and TAG in text:
        return "markup"
    if "worksheets/" in kind and "<f>" in text:
        return "a formula"
    if "csv" in kind:
        cells = (cell for line in csv.reader(io.StringIO(text)) for cell in line)
        if any(cell.startswith(FORMULA) for cell in cells):
            return "a formula"
    return None
