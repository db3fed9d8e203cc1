import re
from typing import Any
from urllib.parse import unquote, urlsplit

from django import forms

from annotate.cases.sealing import seal
from annotate.pacs.models import Endpoint


class EndpointForm(forms.ModelForm[Endpoint]):
    secret = forms.CharField(
        label="Password or token",
        help_text="Without a username it is sent as a bearer token. Leave it empty to keep it.",
        required=False,
        strip=False,
        max_length=4096,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password"}),
    )
    field_order = ["name", "url", "username", "secret", "studies"]

    class Meta:
        model = Endpoint
        fields = ["name", "url", "username", "studies"]
        labels = {"url": "Address", "studies": "Studies that may use it"}
        widgets = {"studies": forms.CheckboxSelectMultiple}
        help_texts = {
            "url": "A DICOMweb root, such as https://pacs.example/dicom-web; or, only for sending "
            "reports by C-STORE, dicom://TITLE@host:port.",
            "studies": "Their managers can search all the patients that this account can see.",
        }

    def clean_url(self) -> str:
        text: str = self.cleaned_data["url"].rstrip("/")
        try:
            url = urlsplit(text)
            plain = (
                url.hostname and url.port != 0 and not (url.password or url.query or url.fragment)
            )
        except ValueError:
            plain = False
        if plain and text.startswith(("http://", "https://")) and not url.username:
            return text
        # An AE title is up to 16 printable characters other than a backslash.
        if (
            plain
            and url.scheme == "dicom"
            and re.fullmatch(r"[!-\[\]-~][ -\[\]-~]{0,15}", unquote(url.username or ""))
        ):
            return text
        raise forms.ValidationError(
            "Give an http or https address with no password in it, or dicom://TITLE@host:port."
        )

    def save(self, commit: bool = True) -> Endpoint:
        # A stored secret never follows the endpoint to a new address.
        if self.cleaned_data["secret"] or "url" in self.changed_data:
            self.instance.sealed_secret = seal("secret", self.cleaned_data["secret"])
        return super().save(commit)


class SearchForm(forms.Form):
    patient_id = forms.CharField(label="Patient id", required=False, max_length=64)
    patient_name = forms.CharField(label="Name begins with", required=False, max_length=64)
    accession = forms.CharField(label="Accession number", required=False, max_length=64)
    description = forms.CharField(label="Study description has", required=False, max_length=64)
    modality = forms.CharField(
        required=False, max_length=16, widget=forms.TextInput({"placeholder": "DX, CR, …"})
    )
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    offset = forms.IntegerField(required=False, min_value=0, max_value=10**6)

    def clean(self) -> None:
        if not self.errors and not self.filters():
            raise forms.ValidationError("Fill in at least one field.")

    def filters(self) -> dict[str, str]:
        """The QIDO-RS matching keys."""
        data: dict[str, Any] = self.cleaned_data
        since, until = (f"{data[end]:%Y%m%d}" if data[end] else "" for end in ("since", "until"))
        keys = {
            "PatientID": data["patient_id"],
            "PatientName": data["patient_name"] and f"{data['patient_name']}*",
            "AccessionNumber": data["accession"],
            "StudyDescription": data["description"] and f"*{data['description']}*",
            "Modality": data["modality"].upper(),
            "StudyDate": (since or until) and f"{since}-{until}",
        }
        return {key: value for key, value in keys.items() if value}


class PullForm(forms.Form):
    frame = forms.IntegerField(
        label="Frame, for images that have several", required=False, min_value=1, max_value=99_999
    )
