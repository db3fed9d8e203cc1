"""Where the OpenAPI schema finds the operations."""

from typing import Any

from drf_spectacular.generators import SchemaGenerator

from annotate.api.settings import URLCONF


class Generator(SchemaGenerator):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options | {"urlconf": URLCONF})  # type: ignore[no-untyped-call]
