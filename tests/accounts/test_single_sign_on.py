"""OpenID Connect against a provider of the test's own, on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from benchmarks.site import Site

INVITE = """
from annotate.studies.invitations import invite
print(invite(study=Study.objects.get(), roles=["reader"], actor=None)[1])
"""


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/authorize":
            asked = dict(parse_qsl(url.query))
            assert asked["code_challenge_method"] == "S256"
            answer = urlencode({"code": "granted", "state": asked["state"]})
            self.reply({}, 302, Location=f"{asked['redirect_uri']}?{answer}")
        elif url.path == "/userinfo":
            self.reply({"sub": "1234", "preferred_username": "reader_a"})
        else:
            base = f"http://127.0.0.1:{self.server.server_port}"
            paths = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
            self.reply({f"{name}_endpoint": f"{base}/{path}" for name, path in paths.items()})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        assert (sent["code"], sent["client_secret"]) == ("granted", "shared")
        self.reply({"access_token": "token"})

    def reply(self, content, status=200, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def issuer():
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.slow
def test_the_institution_signs_in_only_those_who_were_invited(tmp_path, issuer):
    def continue_from(page):
        client = site.client()
        assert "Continue with your institution" in client.call("GET", page).text
        client.call("POST", f"/accounts/oidc/institution/login/?next={page}")
        return client

    def is_signed_in(client):
        return "/login/" not in client.call("GET", "/account/").url

    env = {"ISSUER": issuer, "CLIENT_ID": "fiducial", "CLIENT_SECRET": "shared"}
    env = {f"FIDUCIAL_OIDC_{name}": value for name, value in env.items()}
    with Site(tmp_path, env={**env, "no_proxy": "127.0.0.1"}) as site:
        assert not is_signed_in(continue_from("/accounts/login/"))
        site.command("create_study", "knees", "--protocol", "tplo")
        invitation = f"/join/{site.python(INVITE)}/"
        continue_from(invitation).submit(invitation)
        assert site.query("SELECT name FROM studies_member") == [("reader_a",)]
        assert is_signed_in(continue_from("/accounts/login/"))
