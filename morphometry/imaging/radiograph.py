"""A decoded image, whatever file it came from."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from morphometry.marks import Spacing

Pixels = NDArray[np.unsignedinteger[Any]]
"""Rows × columns of uint8 or uint16. Denser is always brighter."""

Window = tuple[float, float]
"""The values that are shown as black and as white."""

SpacingSource = Literal[
    "manual", "calibrated", "magnification_corrected", "detector", "pixel_spacing", "none"
]


@dataclass(frozen=True, repr=False)
class Identifiers:
    """What a DICOM file says about whose it is. It has no repr, so that no log can hold it."""

    patient_id: str = ""
    institution: str = ""
    accession: str = ""
    instance_uid: str = ""


@dataclass(frozen=True, eq=False)
class Radiograph:
    pixels: Pixels
    window: Window
    spacing: Spacing | None = None
    spacing_source: SpacingSource = "none"
    metadata: dict[str, str | float] = field(default_factory=dict)
    """The allow-listed tags: nothing here names a patient."""
    identifiers: Identifiers = field(default_factory=Identifiers)
    burned_in: bool = False
    """The file says that the pixels hold text which identifies the patient."""
    frames: int = 1
    frame: int = 1
    jpeg: bytes | None = field(default=None, repr=False)
    """A JPEG file without its metadata that decodes to exactly `pixels`, if there is one."""
    pixel_aspect: float = 1
    """A pixel's height over its width. It matters only where there is no `spacing`."""

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])

    @property
    def bits(self) -> int:
        return 8 * self.pixels.itemsize

    def digest(self) -> str:
        """A hash that two files share exactly when they hold the same pixels."""
        digest = hashlib.sha256(f"{self.width}x{self.height}x{self.bits}".encode())
        digest.update(np.ascontiguousarray(self.pixels).data)
        return digest.hexdigest()
