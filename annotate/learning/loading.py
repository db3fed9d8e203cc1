"""A version's weights as a model. This imports torch, so only torch jobs and commands use it."""

from functools import lru_cache

from django.core.files.storage import default_storage

from annotate.learning.models import ModelVersion
from inference.model import Model, load_model
from morphometry.errors import InputError
from morphometry.protocols import load_protocol


def model_of(version: ModelVersion) -> Model:
    if not version.weights.name:
        raise InputError(f"{version} has no weights here, so it cannot make suggestions.")
    try:
        return _load(version.weights.name, version.study.protocol_version.source)
    except FileNotFoundError as error:
        raise InputError(f"The file of {version} is missing from the site's storage.") from error


@lru_cache(maxsize=2)
def _load(weights: str, protocol_source: str) -> Model:
    with default_storage.open(weights) as file:
        return load_model(file.read(), load_protocol(protocol_source))
