"""A pydicom decoder plugin for lossless and 12-bit JPEG; pydicom's own are all under the GPL."""

from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder

_SYNTAXES = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
LABEL = "imagecodecs"
DECODER_DEPENDENCIES = dict.fromkeys(_SYNTAXES, ("imagecodecs",))


def is_available(transfer_syntax: str) -> bool:
    return transfer_syntax in DECODER_DEPENDENCIES


def decode_frame(src: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    # Naming one colour space for both ends turns conversion off: pydicom does that itself.
    space = "RGB" if runner.samples_per_pixel == 3 else None
    samples = imagecodecs.jpeg8_decode(src, colorspace=space, outcolorspace=space)
    if runner.samples_per_pixel == 3:
        runner.set_option("planar_configuration", 0)
    # JPEG has no sign, so a negative value arrives as its two's complement in Bits Stored.
    samples = samples.astype(runner.pixel_dtype)
    unused = 8 * samples.itemsize - runner.bits_stored
    return bytes(((samples << unused) >> unused).tobytes())


for _syntax in _SYNTAXES:
    get_decoder(_syntax).add_plugin(LABEL, (__name__, decode_frame.__name__))
