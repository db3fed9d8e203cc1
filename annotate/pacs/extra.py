"""The PACS libraries are an optional part of the installation."""

from importlib.util import find_spec

from morphometry.errors import InputError


def require_extra() -> None:
    if not (find_spec("dicomweb_client") and find_spec("pynetdicom")):
        raise InputError("The PACS libraries are missing. Install Fiducial with its `pacs` extra.")
