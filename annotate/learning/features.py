"""What training computes from a film's pixels, kept for the next training."""

from contextlib import suppress

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotate.cases.models import Case


def feature_key(case: Case) -> str:
    """In the case's own folder, so that erasing or blacking out the film removes it too."""
    return f"{case.folder}/features-{case.revision}"


class StoredFeatures:
    """An `inference.examples.FeatureCache` in the site's storage."""

    def get(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError), default_storage.open(key) as file:
            return bytes(file.read())
        return None

    def put(self, key: str, blob: bytes) -> None:
        default_storage.delete(key)
        default_storage.save(key, ContentFile(blob))
