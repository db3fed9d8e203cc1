from collections import defaultdict
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotate.exchange.exporting import EXPORTS
from annotate.exchange.incoming import MAX_NAME_LENGTH, Options
from annotate.exchange.matching import SKIP
from annotate.exchange.models import Upload

_LEAVE_OUT = "-"
"""No key is spelt like this, and a member's name is told from it by a prefix."""
_MEMBER = "="


class _ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class _ManyFiles(forms.FileField):
    widget = _ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> "list[UploadedFile[bytes]]":
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


class _AuthorForm(forms.Form):
    reader = forms.CharField(
        label="Reader's name",
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text="Only to name, or rename, the one reader of these files.",
    )
    as_model = forms.CharField(
        label="Model's name",
        required=False,
        max_length=MAX_NAME_LENGTH,
        help_text="Only for a model's results, which never count as a reader's.",
    )


class UploadForm(_AuthorForm):
    labels = _ManyFiles(
        label="Files",
        allow_empty_file=True,
        help_text="Choose up to 1,000 files. For a folder, or more, choose a ZIP of it.",
    )

    field_order = ["labels"]

    def options(self) -> Options:
        return Options(self.cleaned_data["reader"], self.cleaned_data["as_model"])


class MatchForm(_AuthorForm):
    """A field for each reader in an upload, and for each name that is unknown or was matched."""

    skip_unknown = forms.BooleanField(label="Leave out whatever is still unknown", required=False)
    replace = forms.BooleanField(
        label="Replace them. The stored readings are kept as earlier revisions.", required=False
    )

    def __init__(self, upload: Upload, data: Any = None) -> None:
        super().__init__(data, initial=upload.options)
        self.study, self.conflicts = upload.study, upload.preview.get("conflicts")
        chosen = upload.options.get("matches", {})
        unknown = {
            (entry["kind"], entry["name"]): entry for entry in upload.preview.get("unknown", [])
        }
        readers = dict(upload.preview.get("readers", []))
        self.names = sorted(
            {
                *unknown,
                *(("reader", name) for name in readers),
                *((kind, name) for kind, names in chosen.items() for name in names),
            }
        )
        self.members = list(self.study.members.order_by("name").values_list("name", flat=True))
        self.automatic = {
            name: member for name, member in readers.items() if name not in chosen.get("reader", {})
        }
        for number, (kind, name) in enumerate(self.names):
            entry = unknown.get((kind, name), {})
            field = self._field(
                kind, name, chosen.get(kind, {}).get(name), entry.get("closest", "")
            )
            field.label, field.required = name, False
            field.help_text = entry.get("where", "") + field.help_text
            self.fields[f"match_{number}"] = field

    def _field(self, kind: str, name: str, chosen: str | None, closest: str) -> forms.Field:
        if kind == "case":
            hint = f". The closest case is “{closest}”." if closest else ""
            return forms.CharField(initial=chosen, max_length=255, help_text=hint)
        if kind == "reader":
            member = self.automatic.get(name)
            first = f"{member}, of this study" if member else "A new reader"
            choices = [(_MEMBER + other, other) for other in self.members if other != member]
            initial = chosen and _MEMBER + chosen
        else:
            protocol = self.study.protocol
            entries = protocol.inputs if kind == "landmark" else protocol.measurements
            first, choices = "Choose…", [(entry.key, entry.label) for entry in entries]
            initial = chosen or closest
        return forms.ChoiceField(
            choices=[("", first), *choices, (_LEAVE_OUT, "Leave it out")],
            initial=_LEAVE_OUT if chosen == SKIP else initial,
        )

    def clean_replace(self) -> bool:
        if self.conflicts and "import" in self.data and not self.cleaned_data["replace"]:
            raise forms.ValidationError("Tick this to import, or change the files.")
        return bool(self.cleaned_data["replace"])

    def groups(self) -> dict[str, list[forms.BoundField]]:
        """The matching fields, by the kind of name."""
        groups = defaultdict(list)
        for number, (kind, _) in enumerate(self.names):
            groups[kind].append(self[f"match_{number}"])
        return dict(groups)

    def options(self) -> Options:
        data = self.cleaned_data
        matches: dict[str, dict[str, str]] = {}
        for number, (kind, name) in enumerate(self.names):
            if choice := data[f"match_{number}"]:
                if kind != "case":
                    choice = SKIP if choice == _LEAVE_OUT else choice.removeprefix(_MEMBER)
                matches.setdefault(kind, {})[name] = choice
        return Options(
            data["reader"], data["as_model"], matches, data["skip_unknown"], data["replace"]
        )


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, name) for name in EXPORTS])
    content = forms.ChoiceField(
        label="Whose marks",
        required=False,
        initial="readings",
        widget=forms.RadioSelect,
        choices=[
            ("readings", "Every reading"),
            ("consensus", "The consensus"),
            ("models", "The models' suggestions"),
        ],
    )
    images = forms.BooleanField(label="With the images, as PNG", required=False)


class ReleaseForm(forms.Form):
    description = forms.CharField(
        label="About the data",
        required=False,
        max_length=5000,
        widget=forms.Textarea({"rows": 3}),
        help_text="For the datasheet: origin, consent, ethics approval, readers, and how to cite.",
    )
    licence = forms.CharField(
        required=False, max_length=200, help_text="A name or an address, such as CC-BY-4.0."
    )
    images = forms.BooleanField(label="With the de-identified images", required=False)


class ReleaseFileForm(forms.Form):
    file = forms.FileField(label="Release", help_text="The ZIP file, as it was downloaded.")
