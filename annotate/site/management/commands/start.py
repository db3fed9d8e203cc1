import os
import socket
import ssl
import threading
import time
import webbrowser
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.management import CommandError

from annotate.accounts.first import first_account_path
from annotate.jobs.models import Job
from annotate.jobs.supervisor import Supervisor
from annotate.site import network
from annotate.site.commands import FileCommand
from annotate.site.schema import prepare_database
from annotate.site.web import serve
from morphometry.errors import InputError


class Command(FileCommand):
    help = "Bring the database up to date, serve the site and run its workers."
    has_listened = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--share", action="store_true", help="serve the local network, over HTTPS")
        add("--host", help="where to listen (default: 127.0.0.1; with --share, everywhere)")
        add("--port", type=int, help="default: the first free port from 8000")
        add("--certificate", type=Path, help="a PEM certificate, in place of a self-signed one")
        add("--key", type=Path, help="the certificate's key, if it is in a file of its own")
        add("--no-browser", action="store_true", help="do not open the site in a browser")
        add("--no-workers", action="store_true", help="leave the jobs to `fiducial worker`")
        add("--processes", type=int, default=1, help="web processes (default: 1)")

    def handle(self, *args: Any, **options: Any) -> None:
        host = options["host"] or ("0.0.0.0" if options["share"] else "127.0.0.1")
        address, port = network.free_endpoint(host, options["port"])
        names = self.names_of(host, options["share"])
        certificate, key = self.credentials(names, options)
        url = settings.PUBLIC_URL or (
            f"{'https' if certificate else 'http'}://{network.bracketed(names[0])}:{port}"
        )
        # The web processes read their settings afresh, from the environment that they inherit.
        hosts = [*settings.ALLOWED_HOSTS, *map(network.bracketed, names)]
        os.environ["FIDUCIAL_ALLOWED_HOSTS"] = ",".join(hosts)
        if certificate or host not in network.LOOPBACK_NAMES:
            os.environ["FIDUCIAL_PUBLIC_URL"] = url
        if url.startswith("https:") and not (certificate or settings.ALLAUTH_TRUSTED_PROXY_COUNT):
            raise InputError(
                f"Nothing serves HTTPS for {url}. Set FIDUCIAL_PROXIES=1 behind a proxy that does, "
                "or give --certificate."
            )
        if url.startswith("http:") and urlsplit(url).hostname not in network.LOOPBACK_NAMES:
            self.stderr.write(
                "Passwords and films will cross the network unencrypted; use --share."
            )

        prepare_database()
        greeting = (address, port, url, first_account_path(), not options["no_browser"])
        threading.Thread(target=self.greet, args=greeting, daemon=True).start()
        supervisor = Supervisor([] if options["no_workers"] else Job.Queue.values)
        supervising = threading.Thread(target=supervisor.run, name="supervisor")
        supervising.start()
        try:
            while not serve(address, port, options["processes"], certificate, key):
                if not self.has_listened:
                    raise CommandError("The web server could not start; the cause is above.")
        finally:
            supervisor.stopping.set()
            supervising.join()

    def names_of(self, host: str, share: bool) -> list[str]:
        """What the site may be called in a browser, the name to announce first."""
        if host not in network.EVERY_INTERFACE:
            return [host, *network.LOOPBACK_NAMES]
        addresses = network.network_addresses()
        if share and not addresses:
            raise InputError("This machine is on no network, so there is nobody to share with.")
        machine = [name for name in [socket.gethostname().lower()] if name.isascii()]
        return [*addresses, *network.LOOPBACK_NAMES, *machine]

    def credentials(
        self, names: list[str], options: dict[str, Any]
    ) -> tuple[Path, Path] | tuple[None, None]:
        """The files of the certificate and of its key; none for plain HTTP."""
        if certificate := options["certificate"]:
            key = options["key"] or certificate
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, "")
            except OSError as error:
                raise InputError(
                    f"{certificate} and {key} must be a PEM certificate and its unencrypted key: "
                    f"{error.strerror}"
                ) from error
            return certificate, key
        if options["key"]:
            raise InputError("--key needs --certificate.")
        if not options["share"]:
            return None, None
        certificate = network.own_certificate(settings.HOME, names)
        self.stdout.write(
            "The site signs its own certificate, so each browser will warn once. It is the right "
            f"one if its SHA-256 fingerprint is\n  {network.fingerprint(certificate)}"
        )
        return certificate, certificate

    def greet(self, address: str, port: int, url: str, first: str | None, browse: bool) -> None:
        """Say where the site is, once it listens."""
        address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        while True:
            try:
                socket.create_connection((address, port), timeout=1).close()
                break
            except OSError:
                time.sleep(0.05)
        self.has_listened = True
        self.stdout.write(f"Fiducial is at {url}/ and keeps its data in {settings.HOME}")
        if first:
            self.stdout.write(f"Create the first account with this one-time link:\n  {url}{first}")
        self.stdout.write("Press Ctrl+C to stop.")
        self.stdout.flush()
        if browse:
            webbrowser.open(url + (first or "/"))
