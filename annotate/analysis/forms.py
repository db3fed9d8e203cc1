from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotate.analysis.models import Report
from annotate.analysis.reports import Options
from morphometry.errors import InputError

MAX_SHEET_BYTES = 5 * 2**20
_SIDES = ("x_source", "x_measurement", "y_source", "y_measurement")


class OptionsForm(forms.Form):
    """What to add to a report. Its choices are those that the last report found in the study."""

    keep = forms.TypedMultipleChoiceField(
        label="Comparisons to keep", coerce=int, required=False, widget=forms.CheckboxSelectMultiple
    )
    x_source = forms.ChoiceField(label="Compare", required=False)
    x_measurement = forms.ChoiceField(label="Its measurement", required=False)
    y_source = forms.ChoiceField(label="With", required=False)
    y_measurement = forms.ChoiceField(label="Its measurement", required=False)
    subgroup = forms.ChoiceField(label="Subgroups by", required=False)

    def __init__(self, data: Any, *, report: Report) -> None:
        self.report, self.protocol = report, report.study.protocol
        self.earlier = report.options.get("comparisons", [])
        initial = {
            "keep": list(range(len(self.earlier))),
            "subgroup": report.options.get("subgroup"),
        }
        super().__init__(data, initial=initial)
        labels = {entry.key: entry.label for entry in self.protocol.measurements}
        sources = [("", "Choose…"), *((label, label) for label, _ in report.choices["sources"])]
        choices: dict[str, list[tuple[object, str]]] = {
            "keep": [
                (at, " against ".join(f"{who}: {labels.get(key, key)}" for who, key in pair))
                for at, pair in enumerate(self.earlier)
            ],
            "x_source": [*sources],
            "y_source": [*sources],
            "x_measurement": [*labels.items()],
            "y_measurement": [("", "The same"), *labels.items()],
            "subgroup": [("", "None"), *((name, name) for name in report.choices["variables"])],
        }
        for name, offered in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = offered

    def options(self) -> Options:
        from morphometry.agreement.study.sources import Side, resolve

        data = self.cleaned_data
        comparisons = [self.earlier[at] for at in data["keep"]]
        x_source, x_key, y_source, y_key = (data[name] for name in _SIDES)
        if x_source or y_source:
            if not (x_source and y_source):
                raise InputError("Choose both sides of the comparison.")
            sides = Side(x_source, x_key), Side(y_source, y_key or x_key)
            pair = resolve(self.protocol, dict(self.report.choices["sources"]), *sides)
            if (added := [list(side) for side in pair]) not in comparisons:
                comparisons.append(added)
        return Options(comparisons=comparisons, subgroup=data["subgroup"])


class SheetForm(forms.Form):
    table = forms.FileField(
        label="Table",
        help_text="CSV or XLSX, up to 5 MB. It is not stored.",
        widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx"}),
    )
    unit = forms.CharField(required=False, max_length=20, help_text="Such as mm or °.")
    tolerance = forms.FloatField(
        required=False, help_text="Gives the share of differences that are within it."
    )
    threshold = forms.FloatField(
        required=False, help_text="Gives the agreement on whether a value is above it."
    )
    classes = forms.CharField(
        required=False,
        max_length=2000,
        help_text="If the values are classes: the whole scale in order, such as I, II, III.",
    )

    def clean_table(self) -> "UploadedFile[bytes]":
        upload: UploadedFile[bytes] = self.cleaned_data["table"]
        if (upload.size or 0) > MAX_SHEET_BYTES:
            raise forms.ValidationError(
                "This file is over 5 MB. Use the command fiducial agreement."
            )
        return upload
