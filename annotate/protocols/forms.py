import re
from collections.abc import Mapping
from typing import Any

from django import forms

from morphometry.protocols import Protocol
from morphometry.protocols.schema import Parameter


class NumbersField(forms.CharField):
    """A list as people type one: `8, 10, 12.5`, or `8; 10; 12,5`."""

    def prepare_value(self, value: Any) -> Any:
        return ", ".join(f"{n:.12g}" for n in value) if isinstance(value, tuple) else value

    def clean(self, value: Any) -> list[float]:
        text: str = super().clean(value)
        words = re.findall(r"[^;\s]+", text)
        if any(re.search(r"\d,\d", word) for word in words) and len(words) > 1:
            if ";" not in text:
                raise forms.ValidationError("Write decimals with a point, as in 8, 10, 12.5.")
            text = text.replace(",", ".")
        try:
            return [float(word) for word in re.findall(r"[^,;\s]+", text)]
        except ValueError:
            raise forms.ValidationError("Give numbers with commas between them.") from None


class ParametersForm(forms.Form):
    """One field for each of a protocol's parameters."""

    def __init__(self, protocol: Protocol, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(data)
        self.fields = {parameter.key: _field(parameter) for parameter in protocol.parameters}


def _field(parameter: Parameter) -> forms.Field:
    unit = {"deg": " (°)", "mm": " (mm)", "": ""}[parameter.unit]
    label, value = parameter.label + unit, parameter.value
    if isinstance(value, tuple):
        return NumbersField(
            label=label, initial=value, help_text=parameter.definition, max_length=2000
        )
    return forms.FloatField(label=label, initial=f"{value:.12g}", help_text=parameter.definition)
