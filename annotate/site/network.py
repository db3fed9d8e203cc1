"""Where the site listens, and the certificate that it makes for the local network."""

import ipaddress
import os
import socket
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from morphometry.errors import InputError

LOOPBACK_NAMES = ["localhost", "127.0.0.1", "::1"]
EVERY_INTERFACE = {"0.0.0.0", "::"}
DEFAULT_PORTS = range(8000, 8020)
# Adapters of containers, virtual machines and VPNs, which the next desk cannot usually reach.
VIRTUAL_ADAPTERS = (
    *("docker", "br-", "bridge", "veth", "virbr", "vmnet", "vmware"),
    *("vbox", "virtualbox", "tun", "utun", "tap", "wg"),
)


def network_addresses() -> list[str]:
    """This machine's IPv4 addresses, the likeliest for colleagues first. Nothing is contacted."""
    is_up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.lower().startswith(VIRTUAL_ADAPTERS), entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in is_up
        and entry.family == socket.AF_INET
        and not entry.address.startswith(("127.", "169.254."))
    ]
    return [address for _, address in sorted(found, key=lambda pair: pair[0])]


def bracketed(host: str) -> str:
    """A host as it is written in a URL."""
    return f"[{host}]" if ":" in host else host


def free_endpoint(host: str, port: int | None) -> tuple[str, int]:
    """The address and port to bind. Granian would quietly share a port with another server."""
    try:
        address = host if ":" in host else socket.gethostbyname(host)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}: {error.strerror}.") from error
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in DEFAULT_PORTS if port is None else [port]:
        try:
            with socket.create_server((address, candidate), family=family) as probe:
                return address, probe.getsockname()[1]
        except OSError as error:
            cause = os.strerror(error.errno or 0)
        except OverflowError:
            cause = "ports go up to 65535"
    raise InputError(
        f"Cannot listen on {host}, port {candidate}: {cause}. Choose another --host or --port."
    )


def own_certificate(folder: Path, names: list[str]) -> Path:
    """A PEM file with a key and a self-signed certificate for these names.

    It is kept for as long as it serves, because each new one makes every browser warn again.
    """
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    path, now = folder / "certificate.pem", datetime.now(UTC)
    alternatives = [
        x509.IPAddress(ipaddress.ip_address(name)) if _is_address(name) else x509.DNSName(name)
        for name in dict.fromkeys(names)
    ]
    if path.exists():
        kept = x509.load_pem_x509_certificate(path.read_bytes())
        covered = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if set(alternatives) <= set(covered) and kept.not_valid_after_utc > now + timedelta(30):
            return path

    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Fiducial")])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        # Apple's systems refuse a certificate that lasts over 825 days or names no purpose.
        .not_valid_after(now + timedelta(days=800))
        .add_extension(x509.ExtendedKeyUsage([x509.oid.ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    draft = path.with_suffix(".new")
    draft.touch(mode=0o600)
    draft.write_bytes(certificate.public_bytes(pem) + private)
    return draft.replace(path)


def fingerprint(certificate: Path) -> str:
    """The SHA-256 fingerprint, as a browser shows it."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes

    loaded = x509.load_pem_x509_certificate(certificate.read_bytes())
    return loaded.fingerprint(hashes.SHA256()).hex(":").upper()


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
