"""Croissant 1.0 metadata (MLCommons), which lets dataset tools find and load a release's tables."""

from collections.abc import Mapping, Sequence

import orjson

from morphometry.formats.release import Manifest

_TERMS = (
    *("citeAs", "column", "equivalentProperty", "extract", "field", "fileObject", "fileProperty"),
    *("fileSet", "format", "includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField"),
    *("path", "recordSet", "references", "regex", "repeated", "replace", "samplingRate"),
    *("separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS},
}
_TYPES = {
    **dict.fromkeys(("round", "width", "height"), "sc:Integer"),
    **dict.fromkeys(("visible", "for_concordance"), "sc:Boolean"),
    **dict.fromkeys(("x", "y", "index", "radius", "uncertainty", "spread"), "sc:Float"),
    **dict.fromkeys(("spacing_x_mm", "spacing_y_mm", "window_black", "window_white"), "sc:Float"),
}


def describe(
    manifest: Manifest,
    summary: str,
    tables: Mapping[str, Sequence[str]],
    digests: Mapping[str, str],
    *,
    images: bool,
) -> bytes:
    """`tables` has each CSV file's columns, and `digests` its SHA-256, by path."""
    files: list[dict[str, str]] = [
        {
            "@type": "cr:FileObject",
            "@id": path,
            "name": path,
            "contentUrl": path,
            "encodingFormat": "text/csv",
            "sha256": digests[path],
        }
        for path in tables
    ]
    if images:
        films = {"encodingFormat": "image/png", "includes": "images/*.png"}
        files.append({"@type": "cr:FileSet", "@id": "images", "name": "images", **films})
    dataset = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": manifest.name,
        "description": f"{manifest.description} {summary}".strip(),
        "version": f"{manifest.version}.0.0",
        **({"license": manifest.licence} if manifest.licence else {}),
        "distribution": files,
        "recordSet": [_record_set(path, columns) for path, columns in tables.items()],
    }
    return orjson.dumps(dataset, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)


def _record_set(path: str, columns: Sequence[str]) -> dict[str, object]:
    name = path.removesuffix(".csv")
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column}",
            "name": column,
            "dataType": _TYPES.get(column, "sc:Text"),
            "source": {"fileObject": {"@id": path}, "extract": {"column": column}},
        }
        for column in columns
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
