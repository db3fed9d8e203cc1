from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotate.learning.models import ModelVersion
from annotate.learning.transfer import LARGEST_FILE


class TrainForm(forms.Form):
    kind = forms.ChoiceField(
        label="Model",
        choices=[
            ("quick", "quick: minutes on a laptop, from one film up"),
            ("unet", "unet: for points, from many films; slow without a GPU"),
            ("deeplab", "deeplab: for outlines, from many films; slow without a GPU"),
        ],
    )


class AdoptForm(forms.Form):
    source = forms.ModelChoiceField(
        ModelVersion.objects.none(), required=False, label="From another of your studies"
    )
    file = forms.FileField(
        required=False,
        label="From an exported file",
        widget=forms.FileInput({"accept": ".safetensors"}),
    )

    def __init__(self, *args: Any, sources: list[ModelVersion]) -> None:
        super().__init__(*args)
        field = self.fields["source"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = ModelVersion.objects.filter(pk__in=[source.pk for source in sources])
        field.choices = [("", "Choose a model"), *((s.pk, f"{s.study}: {s}") for s in sources)]
        if not sources:
            del self.fields["source"]

    def clean_file(self) -> "UploadedFile[bytes] | None":
        file: UploadedFile[bytes] | None = self.cleaned_data["file"]
        if file and (file.size or 0) > LARGEST_FILE:
            raise forms.ValidationError(f"A model's file has at most {LARGEST_FILE // 10**6} MB.")
        return file

    def clean(self) -> None:
        if not self.errors and sum(map(bool, self.cleaned_data.values())) != 1:
            raise forms.ValidationError("Choose one model or one file.")
