"""Small image files, made with the libraries' own writers."""

import io
import zipfile

import numpy as np
from PIL import Image
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset


def ramp(height=24, width=32, top=4095, dtype=np.uint16):
    """Every pixel brighter than the one before."""
    return np.linspace(0, top, height * width).reshape(height, width).astype(dtype)


def noise(seed=0, height=24, width=32, dtype=np.uint8):
    top = np.iinfo(dtype).max
    return np.random.default_rng(seed).integers(0, top, (height, width), dtype, endpoint=True)


def dicom_dataset(pixels=None, *, photometric="MONOCHROME2", bits=12, **tags):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = uid.ComputedRadiographyImageStorage
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = uid.generate_uid(), uid.generate_uid()
    dataset.Modality = "CR"
    dataset.set_pixel_data(ramp() if pixels is None else pixels, photometric, bits)
    dataset.update(tags)
    return dataset


def saved(dataset):
    dataset.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def dicom(pixels=None, **options):
    return saved(dicom_dataset(pixels, **options))


def picture(pixels, kind="PNG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def archive(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return file.getvalue()
