"""Protocols: those that a user can start from, and a study's own."""

from typing import Any

from django.http import Http404
from django.shortcuts import get_object_or_404
from rest_framework import serializers as s

from annotate.accounts.models import User
from annotate.api.routing import STUDY, Routes
from annotate.api.shapes import Id, Number, ParametersField, Shape, Text, json_of
from annotate.protocols import library, versions
from annotate.protocols.models import ProtocolVersion, SavedProtocol
from annotate.studies.models import Member, Role, Study
from morphometry.errors import InputError
from morphometry.protocols import Protocol, load_protocol

routes = Routes("Protocols")

Parameters = dict[str, float | list[float]]


class ParameterValues(s.DictField):
    def to_internal_value(self, data: Any) -> Parameters:
        return {
            key: s.ListField(child=Number()).run_validation(value)
            if isinstance(value, list)
            else Number().run_validation(value)
            for key, value in super().to_internal_value(data).items()
        }


class ProtocolChoice(Shape):
    protocol = s.CharField(required=False, help_text="A key from `/protocols/`, such as `tplo`.")
    yaml = Text(required=False, help_text="Or the text of a protocol file.")
    parameters = ParameterValues(required=False, help_text="Numbers, or lists of them, by key.")


class ProtocolFile(Shape):
    yaml = Text(help_text="The text of a protocol file.")


class ProtocolEdit(ProtocolFile):
    based_on = Id(required=False, help_text="The `id` that you edited, to overwrite no other.")


class NewParameters(Shape):
    parameters = ParameterValues(help_text="Those left out go back to the protocol's own.")


class Entry(Shape):
    key = s.CharField()
    label = s.CharField()  # type: ignore[assignment]


class ProtocolInput(Entry):
    kind = s.ChoiceField(["point", "line", "outline", "circle"])
    definition = s.CharField()
    required = s.BooleanField()  # type: ignore[assignment]


class Quantity(Entry):
    kind = s.CharField()
    unit = s.CharField()


class Question(Quantity):
    choices = s.ListField(child=s.CharField())


class Described(Shape):
    name = s.CharField()
    yaml = Text(source="source")
    inputs = ProtocolInput(many=True)
    questions = Question(many=True)
    measurements = Quantity(many=True)
    exclusions = Entry(many=True)
    parameters = s.SerializerMethodField()

    def get_parameters(self, protocol: Protocol) -> Parameters:
        return {entry.key: entry.model_dump(mode="json")["value"] for entry in protocol.parameters}


class Version(Shape):
    id = s.IntegerField()
    number = s.IntegerField()
    yaml = Text(source="source")
    created_at = s.DateTimeField()


class StudyProtocol(Shape):
    id = s.IntegerField(source="protocol_version_id")
    number = s.IntegerField(source="protocol_version.number")
    protocol = Described()
    own_parameters = ParametersField(source="parameters", help_text="Those that the study set.")


class Offer(Shape):
    results = json_of(list[dict[str, str]], help_text="Each one's `key`, `name` and `group`.")


class Saved(Shape):
    id = s.IntegerField(help_text="Its key is `saved:` and this.")
    name = s.CharField()


def protocol_of(
    user: User, *, protocol: str = "", yaml: str = "", parameters: Parameters | None = None
) -> Protocol:
    """What a `ProtocolChoice` names."""
    if bool(protocol) == bool(yaml):
        raise InputError("Give either “protocol” or “yaml”.")
    chosen = load_protocol(yaml) if yaml else library.chosen_protocol(user, protocol)
    values = {entry.key: entry.value for entry in chosen.parameters}
    return load_protocol(chosen.source, {**values, **(parameters or {})})


@routes.get("protocols/", reply=Offer)
def list_protocols(user: User) -> dict[str, object]:
    """The built-in protocols, your own, and those of your studies."""
    groups = library.protocol_choices(user)
    listed = [{"key": k, "name": name, "group": group} for group, of in groups for k, name in of]
    return {"results": listed}


@routes.post("protocols/check/", body=ProtocolChoice, reply=Described)
def describe_protocol(user: User, **choice: Any) -> Protocol:
    """Describe a protocol, or say what is wrong with it. Nothing is stored."""
    return protocol_of(user, **choice)


@routes.post("protocols/", body=ProtocolFile, reply=Saved, status=201)
def save_protocol(user: User, *, yaml: str) -> SavedProtocol:
    """Keep a protocol of your own."""
    return library.save_protocol(owner=user, source=yaml)


@routes.put("protocols/<int:pk>/", body=ProtocolFile, reply=Saved)
def replace_protocol(user: User, pk: int, *, yaml: str) -> SavedProtocol:
    """Change one of your own protocols. Studies keep their copies."""
    saved = get_object_or_404(user.saved_protocols, pk=pk)
    return library.save_protocol(owner=user, source=yaml, replacing=saved)


@routes.delete("protocols/<int:pk>/")
def delete_protocol(user: User, pk: int) -> None:
    """Delete one of your own protocols."""
    get_object_or_404(user.saved_protocols, pk=pk).delete()


@routes.get(f"{STUDY}protocol/", reply=StudyProtocol)
def get_study_protocol(member: Member) -> Study:
    """What the study's readers place, and what is measured from it."""
    return member.study


@routes.put(f"{STUDY}protocol/", Role.MANAGER, body=ProtocolEdit, reply=StudyProtocol)
def change_study_protocol(member: Member, *, yaml: str, based_on: int | None = None) -> Study:
    """Change the protocol, and have the measurements computed again."""
    versions.change_protocol(study=member.study, source=yaml, based_on=based_on, actor=member)
    return member.study


@routes.put(f"{STUDY}protocol/parameters/", Role.MANAGER, body=NewParameters, reply=StudyProtocol)
def set_parameters(member: Member, *, parameters: Parameters) -> Study:
    """Set the parameters, and have the measurements computed again."""
    versions.set_parameters(study=member.study, values=parameters, actor=member)
    return member.study


@routes.get(f"{STUDY}protocol/versions/<int:number>/", reply=Version)
def get_protocol_version(member: Member, number: int) -> ProtocolVersion:
    """The protocol as it was in one version."""
    for version in versions.history(member.study):
        if version.number == number:
            return version
    raise Http404
