"""The outside formats, and what each cannot hold. A format's module is loaded when it is used."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import cast, get_args

from morphometry.formats.files import File
from morphometry.formats.records import Context, Dataset, Entry, Film, Kind, Record

_EXTRA = "in a field of our own, which Fiducial reads back and other programs ignore"
_NO_VALUES = "Measurements and answers to questions are left out."


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    purpose: str
    suffix: str = ""
    """Of its one file; empty for a format that is a folder of files."""
    kinds: tuple[Kind, ...] = get_args(Kind)
    caveats: tuple[str, ...] = ()
    one_per_case: bool = False

    def read(self, file: File, context: Context) -> Iterator[Record]:
        return cast(Iterator[Record], import_module(self._module).read(file, context))

    def write(self, dataset: Dataset) -> Iterator[Entry]:
        return cast(Iterator[Entry], import_module(self._module).write(dataset))

    def image_path(self, film: Film) -> str:
        """Where the format's files expect an image."""
        own = getattr(import_module(self._module), "image_path", None)
        return str(own(film)) if own else f"images/{film.file_name}"

    def losses(self, inputs: Mapping[str, Kind]) -> list[str]:
        """Sentences on what an export of a protocol with these inputs leaves out."""
        left_out = [key for key, kind in inputs.items() if kind not in self.kinds]
        shapes = " or ".join(f"{kind}s" for kind in dict.fromkeys(map(inputs.get, left_out)))
        lost = [f"It has no {shapes}, so these are left out: {', '.join(left_out)}."]
        return [*(lost if left_out else []), *self.caveats]

    @property
    def _module(self) -> str:
        return f"{__package__}.{self.name.replace('-', '_')}"


FORMATS = {
    format.name: format
    for format in [
        Format(
            "coco",
            "COCO keypoints",
            "For MMPose, Detectron2 and most training code.",
            ".json",
            kinds=("point", "outline"),
            caveats=(
                f"“Not visible” is written as not labelled; it and the reader are kept {_EXTRA}.",
                _NO_VALUES,
            ),
        ),
        Format(
            "yolo",
            "YOLO pose",
            "For Ultralytics: the consensus, in train, val and test folders.",
            kinds=("point",),
            caveats=(
                "It has one set of points per image, so it holds the consensus and no readers.",
                "“Not visible” and “not read” are both written as not labelled.",
                _NO_VALUES,
            ),
            one_per_case=True,
        ),
        Format(
            "cvat",
            "CVAT XML",
            "CVAT for images 1.1.",
            ".xml",
            caveats=("“Not visible” is a tag, and the reader an attribute.", _NO_VALUES),
        ),
        Format(
            "label-studio",
            "Label Studio JSON",
            "A task per case, with an annotation per reading.",
            ".json",
            caveats=(f"“Not visible” and the reader are kept {_EXTRA}.", _NO_VALUES),
        ),
        Format(
            "labelme",
            "Labelme",
            "A folder per reader, with a file per case.",
            caveats=(f"“Not visible” is kept {_EXTRA}.", _NO_VALUES),
        ),
        Format(
            "slicer",
            "3D Slicer markups",
            "A folder per reader, with a file per case, in millimetres.",
            caveats=(
                "A case without a scale is written at 1 mm per pixel.",
                "A circle is a line from its centre to its rim.",
                f"“Not visible” is a point without a position, and is kept {_EXTRA}.",
                _NO_VALUES,
            ),
        ),
        Format(
            "tps",
            "TPS",
            "For tpsDig, MorphoJ and geomorph.",
            ".tps",
            kinds=("point", "line", "outline"),
            caveats=(
                "“Not visible” and “not read” are both -1 -1; the comment line tells them apart.",
                "A case whose pixels are not square has no SCALE.",
                _NO_VALUES,
            ),
        ),
        Format(
            "dicom-sr",
            "DICOM SR",
            "A TID 1500 report per reading, with its measurements.",
            caveats=(
                "Coordinates keep seven significant digits.",
                "The reports refer to de-identified images, not to those in a PACS.",
            ),
        ),
    ]
}
