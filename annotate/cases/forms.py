from typing import Any

import numpy as np
from django import forms
from django.db.models import QuerySet

from annotate.cases.calibration import parse_spacing, spacing_from_mark
from annotate.cases.models import Case
from annotate.studies.outcomes import refusal_shown_on
from morphometry.errors import InputError
from morphometry.marks import Mark, Spacing


class SpacingField(forms.CharField):
    def clean(self, value: Any) -> Spacing | None:
        text = super().clean(value)
        # In a form, unlike in a script, two whole numbers are likelier to be a decimal comma.
        if "," in text and "." not in text:
            raise forms.ValidationError("Write the size with a decimal point, as 0.1 or 0.1,0.2.")
        try:
            return parse_spacing(text) if text else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class UploadForm(forms.Form):
    spacing = SpacingField(
        required=False,
        label="Pixel size (mm)",
        help_text="Replaces the scale in the files that you add. Such as 0.1, or x and y: 0.1,0.2.",
    )
    frame = forms.IntegerField(required=False, min_value=1, widget=forms.HiddenInput)


class CalibrationForm(forms.Form):
    method = forms.ChoiceField(
        label="Calibrate by",
        choices={"ruler": "Ruler", "ball": "Marker ball", "typed": "Pixel size"},
        widget=forms.RadioSelect,
        initial="ruler",
    )
    mark = forms.JSONField(required=False, widget=forms.HiddenInput)
    length_mm = forms.FloatField(label="True length or diameter (mm)", required=False, min_value=0)
    spacing = SpacingField(
        label="Pixel size (mm)", required=False, help_text="Such as 0.1, or 0.1,0.2 for x and y."
    )
    scope = forms.ChoiceField(
        label="Apply to",
        choices={
            "case": "This case",
            "unscaled": "Also those of its size without a scale",
            "size": "All cases of its size",
        },
    )

    def __init__(self, *args: Any, case: Case, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.case = case

    def clean(self) -> None:
        data = self.cleaned_data
        if self.errors:
            return
        data["evidence"] = None
        if data["method"] == "typed":
            if data["spacing"] is None:
                self.add_error("spacing", "Type the size of a pixel.")
        elif data["length_mm"] is None:
            self.add_error("length_mm", "Type the true size of what you marked.")
        else:
            mark = self._mark(data["mark"], ball=data["method"] == "ball")
            data["evidence"] = {
                "method": data["method"],
                "mark": mark,
                "length_mm": data["length_mm"],
                "case": self.case.pk,
            }
            with refusal_shown_on(self):
                data["spacing"] = spacing_from_mark(self.case, mark, data["length_mm"])

    def cases(self) -> QuerySet[Case]:
        this = Case.objects.filter(pk=self.case.pk)
        alike = Case.objects.filter(width=self.case.width, height=self.case.height)
        unscaled = alike.filter(spacing_source=Case.SpacingSource.NONE)
        return {"case": this, "unscaled": this | unscaled, "size": alike}[
            self.cleaned_data["scope"]
        ]

    @staticmethod
    def _mark(posted: Any, *, ball: bool) -> Mark:
        try:
            mark: Mark = {"points": [[float(x), float(y)] for x, y in posted["points"]]}
            if ball:
                mark["radius"] = float(posted["radius"])
            if len(mark["points"]) == (1 if ball else 2) and np.isfinite(mark["points"]).all():
                return mark
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        what = "a circle around the ball" if ball else "both ends of the ruler"
        raise forms.ValidationError(f"Mark {what} on the film first.")


class TickedForm(forms.Form):
    cases = forms.ModelMultipleChoiceField(Case.objects.only("pk"), required=False)


class BulkCalibrationForm(TickedForm):
    spacing = SpacingField(error_messages={"required": "Type the size of a pixel."})


class BlackOutForm(forms.Form):
    left = forms.FloatField(widget=forms.HiddenInput)
    top = forms.FloatField(widget=forms.HiddenInput)
    right = forms.FloatField(widget=forms.HiddenInput)
    bottom = forms.FloatField(widget=forms.HiddenInput)
