"""DICOM images: parse, check, decode, and follow the standard's greyscale pipeline."""

import io
import struct
import zlib
from typing import Any

import pydicom
from numpy.typing import NDArray
from pydicom import Dataset, uid
from pydicom.encaps import get_frame
from pydicom.filereader import read_dataset, read_preamble
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
from pydicom.pixels.utils import get_expected_length

from morphometry.errors import InputError
from morphometry.imaging import dicom_codec, dicom_tags, jpeg, limits
from morphometry.imaging.dicom_tags import first, text
from morphometry.imaging.grey import luminance, opening_window, to_unsigned
from morphometry.imaging.radiograph import Pixels, Radiograph, Window

# Validation warns with the offending value, which may be a patient's name or birth date.
pydicom.config.settings.reading_validation_mode = pydicom.config.IGNORE

_J2K_SIZE_SEGMENT = b"\xff\x4f\xff\x51"


def read_dicom(data: bytes, frame: int | None) -> Radiograph:
    dataset = parse(data)
    frames = count_frames(dataset)
    values, photometric = stored_values(dataset, index := limits.frame_index(frame, frames))
    dicom_tags.adopt_frame_tags(dataset, index)
    if photometric == "PALETTE COLOR":
        values = apply_color_lut(values, dataset)
    if values.ndim == 3:
        pixels, _, _ = to_unsigned(luminance(values))
        window = opening_window(pixels, (0, 255))
    else:
        pixels, window = _grey(values, dataset, inverse=photometric == "MONOCHROME1")
    spacing, source = dicom_tags.spacing(dataset)
    return Radiograph(
        pixels=pixels,
        window=window,
        spacing=spacing,
        spacing_source=source,
        pixel_aspect=dicom_tags.pixel_aspect(dataset),
        metadata=dicom_tags.metadata(dataset),
        identifiers=dicom_tags.identifiers(dataset),
        burned_in=text(dataset, "BurnedInAnnotation").upper() == "YES",
        frames=frames,
        frame=index + 1,
    )


def parse(data: bytes) -> Dataset:
    """Any DICOM file, with or without its preamble and its file meta information."""
    _check_inflated_size(data)
    dataset = pydicom.dcmread(io.BytesIO(data), force=True)
    if "TransferSyntaxUID" not in dataset.file_meta:
        implicit, little = dataset.original_encoding
        explicit = uid.ExplicitVRLittleEndian if little else uid.ExplicitVRBigEndian
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian if implicit else explicit
    return dataset


def count_frames(dataset: Dataset) -> int:
    if "PixelData" in dataset:
        return max(1, int(first(dataset, "NumberOfFrames") or 1))
    kind = uid.UID(
        text(dataset, "SOPClassUID") or text(dataset.file_meta, "MediaStorageSOPClassUID")
    )
    if "Rows" in dataset or "Image" in kind.name:
        raise InputError("the DICOM file is truncated: its pixel data are missing or cut short")
    what = f" ({kind.name})" if kind.name != kind else ""
    raise InputError(f"the DICOM file has no pixel data{what}")


def stored_values(dataset: Dataset, index: int, *, rgb: bool = True) -> tuple[NDArray[Any], str]:
    """One frame as the file stores it, and its photometric interpretation once decoded."""
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        decoder = get_decoder(syntax)
    except NotImplementedError:
        raise InputError(f"the DICOM transfer syntax {syntax.name} is not supported") from None
    limits.check_dimensions(dataset.Columns, dataset.Rows)
    if dataset.SamplesPerPixel * dataset.BitsAllocated > 48:
        raise InputError("the DICOM image has more than 48 bits a pixel")
    if syntax.is_compressed:
        _check_codestream(dataset, index)
    elif len(dataset.PixelData or b"") < get_expected_length(dataset):
        raise InputError("the DICOM file has truncated pixel data")
    plugin = dicom_codec.LABEL if dicom_codec.is_available(syntax) else ""
    values, decoded = decoder.as_array(dataset, index=index, raw=not rgb, decoding_plugin=plugin)
    return values, str(decoded["photometric_interpretation"])


def _grey(values: NDArray[Any], dataset: Dataset, *, inverse: bool) -> tuple[Pixels, Window]:
    """Apply the modality LUT and the polarity, to the pixels and to the stored window."""
    slope, intercept, bits = 1.0, 0.0, int(dataset.BitsStored)
    if table := dataset.get("ModalityLUTSequence"):
        values, bits = apply_modality_lut(values, dataset), table[0].LUTDescriptor[2]
    else:
        # A linear rescale moves the window instead of the pixels, which then lose no step.
        slope = first(dataset, "RescaleSlope") or 1.0
        intercept = first(dataset, "RescaleIntercept") or 0.0
    pixels, gain, offset = to_unsigned(values)
    gain, offset = gain / slope, offset - gain * intercept / slope

    # DX files state MONOCHROME1's one inversion twice, the second time as INVERSE.
    inverse = inverse or text(dataset, "PresentationLUTShape").upper() == "INVERSE"
    if inverse != (slope < 0):
        top = max(2 ** min(bits, 8 * pixels.itemsize) - 1, int(pixels.max()))
        pixels, gain, offset = pixels.dtype.type(top) - pixels, -gain, top - offset

    centre, width = first(dataset, "WindowCenter"), first(dataset, "WindowWidth")
    if centre is None or width is None:
        return pixels, opening_window(pixels)
    # The ends of the linear window in PS3.3 C.11.2.1.2.1.
    black, white = sorted(
        gain * end + offset for end in (centre - width / 2, centre + width / 2 - 1)
    )
    return pixels, opening_window(pixels, (black, white))


def _check_inflated_size(data: bytes) -> None:
    """pydicom inflates a deflated file without bound, so its size is measured first."""
    stream = io.BytesIO(data)
    read_preamble(stream, force=True)
    meta = read_dataset(stream, False, True, stop_when=lambda tag, *_: tag >> 16 != 2)
    if meta.get("TransferSyntaxUID") != uid.DeflatedExplicitVRLittleEndian:
        return
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof and (packed := stream.read(4096)):
        size += len(inflater.decompress(packed))
        limits.check_file_size(size)
        limits.check_expansion(len(data), size)


def _check_codestream(dataset: Dataset, index: int) -> None:
    """A codec allocates what its own header declares, not what the checked tags say."""
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax == uid.RLELossless:
        return
    stream = get_frame(dataset.PixelData, index, number_of_frames=count_frames(dataset))
    components = 1
    if syntax in uid.JPEG2000TransferSyntaxes:
        start = stream.index(_J2K_SIZE_SEGMENT)
        right, bottom, left, top, components = struct.unpack_from(">4I16xH", stream, start + 8)
        size = right - left, bottom - top
    else:
        size = jpeg.declared_size(stream)
    if size != (dataset.Columns, dataset.Rows) or components > 3:
        raise InputError("the DICOM file is damaged: its pixel data and its tags differ in size")
    # libjpeg fills in the missing part of a cut stream with grey, and says nothing.
    if b"\xff\xd9" not in stream[-1024:] and not stream.rstrip(b"\0").endswith(b"\xff\xd9"):
        raise InputError("the DICOM file has truncated pixel data")
