from dataclasses import dataclass
from typing import Any

from django import forms

from annotate.accounts.models import User
from annotate.protocols.library import chosen_protocol, protocol_choices
from annotate.studies import invitations, team
from annotate.studies.creation import MAX_NAME_LENGTH
from annotate.studies.models import Member, Role, Study
from morphometry.errors import InputError
from morphometry.protocols import BUILTIN_NAMES, Protocol, decode_source, load_protocol
from morphometry.protocols.library import MAX_FILE_BYTES


@dataclass(frozen=True)
class Explained:
    """A choice's label, with a line about it."""

    name: str
    text: str = ""


class OneOption(forms.RadioSelect):
    template_name = "studies/options.html"


class SomeOptions(forms.CheckboxSelectMultiple):
    template_name = "studies/options.html"


KINDS = {
    Study.Kind.RELIABILITY: "Everyone reads every film blind. How well do readers agree?",
    Study.Kind.CAMPAIGN: "Build a dataset: a model learns from a few films and pre-fills the rest.",
    Study.Kind.VALIDATION: "Compare blind readers with a model that never trains on the study.",
}
ROLES = {
    Role.READER: "Places landmarks, and sees only their own work.",
    Role.ADJUDICATOR: "Settles the cases on which readers disagree.",
    Role.ANALYST: "Sees films, results, reports and exports, but no case's name.",
    Role.MANAGER: "Runs the study: its films, team, rounds and results.",
}


class NewStudyForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)
    kind = forms.ChoiceField(
        choices=[(kind.value, Explained(kind.label, text)) for kind, text in KINDS.items()],
        initial=Study.Kind.RELIABILITY,
        widget=OneOption,
    )
    protocol = forms.ChoiceField(
        required=False,
        help_text="What readers place, and what is measured from it. You can edit it afterwards.",
        widget=OneOption,
    )
    file = forms.FileField(
        label="Or a protocol file",
        required=False,
        help_text="A file is used in place of the choice above.",
        widget=forms.FileInput({"accept": ".yaml,.yml"}),
    )
    owner_reads = forms.BooleanField(
        label="I am one of the readers",
        required=False,
        initial=True,
        help_text="Results stay hidden from you until your own blind reading is done.",
    )

    def __init__(self, *args: Any, user: User, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.user = user
        choices = {
            key: Explained(name, self._about(key, group))
            for group, options in protocol_choices(user)
            for key, name in options
        }
        offer(self, "protocol", choices)

    def _about(self, key: str, group: str) -> str:
        return chosen_protocol(self.user, key).description if key in BUILTIN_NAMES else group

    def chosen(self) -> Protocol:
        if file := self.cleaned_data["file"]:
            return load_protocol(decode_source(file.read(MAX_FILE_BYTES), file.name))
        if not self.cleaned_data["protocol"]:
            raise InputError("Choose a protocol, or a protocol file.")
        return chosen_protocol(self.user, self.cleaned_data["protocol"])


def offer(form: forms.BaseForm, name: str, choices: dict[Any, Any]) -> None:
    """Give a field the choices that depend on the study or the user."""
    field = form.fields[name]
    assert isinstance(field, forms.ChoiceField)
    field.choices = list(choices.items())


class RolesForm(forms.Form):
    roles = forms.MultipleChoiceField(
        choices=[(role.value, Explained(role.label, text)) for role, text in ROLES.items()],
        initial=[Role.READER],
        widget=SomeOptions,
        error_messages={"required": "Choose at least one role."},
    )


class MemberForm(RolesForm):
    name = forms.CharField(
        max_length=team.MAX_NAME_LENGTH, help_text="As it appears in tables and reports."
    )
    field_order = ["name"]


class InvitationForm(RolesForm):
    places = forms.IntegerField(
        label="People it lets in", min_value=1, max_value=invitations.MAX_PLACES, initial=1
    )
    days = forms.IntegerField(
        label="Days until it expires",
        min_value=1,
        max_value=invitations.MAX_DAYS,
        initial=invitations.DEFAULT_DAYS,
    )
    member = forms.ModelChoiceField(
        Member.objects.none(),
        label="Joins as",
        required=False,
        empty_label="A new member",
        help_text="Someone whose readings came from a file takes them over.",
    )

    def __init__(self, *args: Any, study: Study, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        field = self.fields["member"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = from_files = study.members.filter(user=None).order_by("name")
        if not from_files.exists():
            del self.fields["member"]


class RenameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME_LENGTH)


class ConfirmationForm(forms.Form):
    """For what cannot be undone."""

    words = forms.CharField(widget=forms.TextInput({"autocomplete": "off"}))

    def __init__(self, *args: Any, words: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.expected = words
        self.fields["words"].label = f"To confirm, type “{words}”"

    def clean_words(self) -> str:
        if self.cleaned_data["words"].casefold() != self.expected.casefold():
            raise forms.ValidationError("That does not match, so nothing was erased.")
        return self.expected
