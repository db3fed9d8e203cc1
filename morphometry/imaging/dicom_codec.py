"""A pydicom decoder plugin over imagecodecs.

pydicom's own plugins for lossless and 12-bit JPEG are under the GPL, and those for JPEG-LS and
JPEG 2000 hold the interpreter lock, which would leave an import one core and stall the site.
"""

from pydicom import uid
from pydicom.pixels.decoders.base import DecodeRunner, get_decoder

LABEL = "imagecodecs"
DECODER_DEPENDENCIES = dict.fromkeys(
    (
        *(uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1),
        *(uid.JPEGLSLossless, uid.JPEGLSNearLossless, uid.JPEG2000Lossless, uid.JPEG2000),
        *(uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
    ),
    ("imagecodecs",),
)


def is_available(transfer_syntax: str) -> bool:
    return transfer_syntax in DECODER_DEPENDENCIES


def decode_frame(src: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    colour = runner.samples_per_pixel == 3
    if runner.transfer_syntax in uid.JPEG2000TransferSyntaxes:
        samples = imagecodecs.jpeg2k_decode(src)
        if runner.photometric_interpretation in ("YBR_ICT", "YBR_RCT"):
            runner.set_option("photometric_interpretation", "RGB")
    elif runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        samples = imagecodecs.jpegls_decode(src)
    else:
        # Naming one colour space for both ends turns conversion off: pydicom does that itself.
        space = "RGB" if colour else None
        samples = imagecodecs.jpeg8_decode(src, colorspace=space, outcolorspace=space)
        # A negative value arrives as its two's complement in Bits Stored. pydicom restores the
        # sign for the other two codecs only.
        unused = 8 * runner.pixel_dtype.itemsize - runner.bits_stored
        samples = (samples.astype(runner.pixel_dtype) << unused) >> unused
    if colour:
        runner.set_option("planar_configuration", int(samples.shape[-1] != 3))
    return bytes(samples.astype(runner.pixel_dtype, copy=False).tobytes())


for _syntax in DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin(LABEL, (__name__, decode_frame.__name__))
