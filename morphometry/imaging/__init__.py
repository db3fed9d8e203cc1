"""From a file to pixels, spacing, de-identified metadata and tiles.

Importing this package loads NumPy only; the decoders load with the first file that needs them.
"""

from morphometry.imaging.limits import ChooseFrameError
from morphometry.imaging.radiograph import Identifiers, Pixels, Radiograph, SpacingSource
from morphometry.imaging.read import read_image

__all__ = ["ChooseFrameError", "Identifiers", "Pixels", "Radiograph", "SpacingSource", "read_image"]
