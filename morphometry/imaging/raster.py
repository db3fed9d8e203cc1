"""PNG, TIFF, JPEG, BMP and WebP files. Their DPI describes a printout, so it is never a scale."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, TiffImagePlugin

from morphometry.errors import InputError
from morphometry.imaging import jpeg, limits
from morphometry.imaging.grey import luminance, opening_window, to_unsigned
from morphometry.imaging.radiograph import Pixels, Radiograph

# Pillow's own, lower limit would warn about films that ours allows.
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS

_UPRIGHT = 1
_PNG_BIT_DEPTH_OFFSET = 24


def read_raster(data: bytes, kind: str, frame: int | None) -> Radiograph:
    """Decode a file of the format that Pillow calls `kind`."""
    try:
        image = Image.open(io.BytesIO(data), formats=[kind])
    except Image.DecompressionBombError:
        raise InputError(
            f"the image is larger than the limit of {limits.MAX_PIXELS // 1_000_000} million pixels"
        ) from None
    limits.check_dimensions(*image.size)
    # A camera's JPEG may carry a preview or a depth map as a second picture.
    frames = 1 if kind == "JPEG" else getattr(image, "n_frames", 1)
    index = limits.frame_index(frame, frames)
    image.seek(index)
    limits.check_dimensions(*image.size)

    stream = jpeg.without_metadata(data) if kind == "JPEG" else None
    values = decode_jpeg(stream) if stream else _grey_values(image, data, index)
    # Pillow turns a TIFF as it loads it and then drops the tag, so this is read afterwards.
    orientation = image.getexif().get(ExifTags.Base.Orientation, _UPRIGHT)
    upright = _turn_upright(values, orientation)
    pixels, _, _ = to_unsigned(np.ascontiguousarray(upright))
    return Radiograph(
        pixels=pixels,
        window=(0, 255) if pixels.itemsize == 1 else opening_window(pixels),
        frames=frames,
        frame=index + 1,
        jpeg=stream if upright is values else None,
    )


def decode_jpeg(data: bytes, *, at_least: int | None = None) -> Pixels:
    """A JPEG's luminance; reduced, much faster, if `at_least` pixels a side are enough."""
    image = Image.open(io.BytesIO(data), formats=["JPEG"])
    if at_least is None and image.mode in ("L", "RGB"):
        import imagecodecs

        # The same libjpeg-turbo, but it writes into the array, where Pillow would copy twice.
        return imagecodecs.jpeg8_decode(data, outcolorspace="GRAYSCALE")
    image.draft("L", (at_least, at_least) if at_least else None)
    return np.asarray(image if image.mode == "L" else image.convert("L"))


def _grey_values(image: Image.Image, data: bytes, index: int) -> NDArray[Any]:
    if (
        image.mode in {"RGB", "RGBA", "LA"}
        and (deep := _deep_colour(image, data, index)) is not None
    ):
        return luminance(deep) if deep.shape[-1] >= 3 else deep[..., 0]
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        # Pillow inverts a white-is-zero TIFF at 8 bits, but not at 16.
        white_is_zero = _tiff_tag(image, TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0
        return values.max() - values if white_is_zero else values
    if image.has_transparency_data:
        # What an editor made transparent was meant to be gone, so it must not reappear.
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return np.asarray(image.convert("L"))


def _deep_colour(image: Image.Image, data: bytes, index: int) -> NDArray[Any] | None:
    """The samples of an image with several 16-bit channels, which Pillow would cut to 8 bits."""
    deep_png = image.format == "PNG" and data[_PNG_BIT_DEPTH_OFFSET] == 16
    if not deep_png and 16 not in (_tiff_tag(image, TiffImagePlugin.BITSPERSAMPLE) or ()):
        return None
    import imagecodecs

    if deep_png:
        return imagecodecs.png_decode(data)
    samples = imagecodecs.tiff_decode(data, index=index)
    by_plane = _tiff_tag(image, TiffImagePlugin.PLANAR_CONFIGURATION) == 2
    return np.moveaxis(samples, 0, -1) if by_plane else samples


def _tiff_tag(image: Image.Image, tag: int) -> Any:
    return image.tag_v2.get(tag) if isinstance(image, TiffImagePlugin.TiffImageFile) else None


def _turn_upright(values: NDArray[Any], orientation: object) -> NDArray[Any]:
    """Apply one of EXIF's eight orientations."""
    if orientation in (5, 6, 7, 8):
        values = values.T
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return values
