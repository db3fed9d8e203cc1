from typing import Any, cast

from django import forms

from annotate.rounds import planning
from annotate.rounds.design import Plan, calculate_plan
from annotate.rounds.models import Mode, Round
from annotate.rounds.reminders import MAX_REMINDER_DAYS
from annotate.studies.forms import Explained, OneOption, SomeOptions, offer
from annotate.studies.models import Member

MAX_CASES = 10**7


def _fraction(label: str, initial: float, help_text: str = "") -> forms.FloatField:
    return forms.FloatField(
        label=label, initial=initial, min_value=0, max_value=1, help_text=help_text
    )


class PlanForm(forms.Form):
    method = forms.ChoiceField(
        label="Aim",
        choices=[
            ("precision", Explained("A narrow interval", "Estimate the ICC to a given precision.")),
            ("test", Explained("Ruling out a low ICC", "Show that it exceeds a lowest value.")),
        ],
        initial="precision",
        widget=OneOption,
    )
    icc = _fraction("Expected ICC", 0.85, "From earlier studies or a pilot. Lower is safer.")
    readers = forms.IntegerField(
        label="Readers of each case", initial=3, min_value=2, max_value=100
    )
    width = _fraction("Width of the 95% interval", 0.2, "From end to end: 0.2 is about ±0.1.")
    lowest_icc = _fraction("Lowest acceptable ICC", 0.6)
    power = _fraction("Power", 0.8)

    def plan(self, **changes: Any) -> Plan:
        return calculate_plan(**self.cleaned_data | changes)


class RoundForm(forms.Form):
    """What reading and concordance rounds have in common."""

    inputs = forms.MultipleChoiceField(
        label="What readers place",
        widget=SomeOptions,
        error_messages={"required": "A round asks for at least one input."},
    )
    reader_ids = forms.TypedMultipleChoiceField(
        label="Only these readers",
        coerce=int,
        required=False,
        widget=SomeOptions,
        help_text="Tick nobody to have all readers, including those who join later.",
    )

    def __init__(self, *args: Any, round_: Round, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.round, self.study = round_, round_.study
        protocol = self.study.protocol
        self.initial = {name: round_.serializable_value(name) for name in planning.SETTINGS}
        self.initial["inputs"] = [entry.key for entry in round_.asked_inputs(protocol)]
        offer(self, "inputs", {entry.key: Explained(entry.label) for entry in protocol.inputs})
        members = self.study.members
        readers = members.readers() | members.filter(pk__in=round_.reader_ids)
        offer(self, "reader_ids", {m.pk: Explained(m.name) for m in readers.order_by("name")})
        self.is_fixed = bool(round_.pk) and planning.has_readings(round_)
        for name in self.fields.keys() & planning.FIXED_ONCE_READ:
            self.fields[name].disabled = self.is_fixed

    def clean_inputs(self) -> list[str]:
        """All of them is stored as none, so that a later version's inputs are asked for too."""
        if self.is_fixed:
            return list(self.round.inputs)
        chosen: list[str] = self.cleaned_data["inputs"]
        return [] if set(chosen) == set(self.study.protocol.inputs_by_key) else chosen

    def settings(self) -> planning.Settings:
        return cast(planning.Settings, self.cleaned_data)

    def inputs_by_measurement(self) -> dict[str, tuple[str, ...]]:
        protocol = self.study.protocol
        return {entry.label: protocol.inputs_of(entry.key) for entry in protocol.measurements}


class ReadingRoundForm(RoundForm):
    mode = forms.ChoiceField(
        choices=[
            (Mode.BLIND.value, Explained("Blind", "Readers see the film and nothing else.")),
            (Mode.ASSISTED.value, Explained("Assisted", "Readers correct a model's suggestions.")),
        ],
        widget=OneOption,
    )
    blind_share = forms.FloatField(
        label="Percent of cases drawn to be read blind",
        required=False,
        min_value=0,
        max_value=99,
        help_text="About 10 keeps an honest test set. 50 compares blind with assisted reading.",
    )
    repeats = forms.ModelChoiceField(
        Round.objects.none(),
        label="Repeat of",
        required=False,
        empty_label="No earlier round",
        help_text="Each reader gets the cases that they read then, for intra-rater reliability.",
    )
    washout_days = forms.IntegerField(
        label="Wash-out, in days",
        required=False,
        min_value=0,
        max_value=planning.MAX_WASHOUT_DAYS,
        help_text="A case opens for a reader this long after they last saw it.",
    )
    subset_size = forms.IntegerField(
        label="Only a random subset of this many cases",
        required=False,
        min_value=1,
        max_value=MAX_CASES,
        help_text="Leave it empty for all cases, including those added later.",
    )
    readers_per_case = forms.IntegerField(
        label="Readers of each case",
        required=False,
        min_value=1,
        max_value=planning.MAX_READERS_PER_CASE,
        help_text="Leave it empty for everyone to read everything.",
    )
    balanced = forms.BooleanField(
        label="Balance the overlap",
        required=False,
        help_text="With two or more readers a case, every pair shares about as many cases."
        " Otherwise quick readers take more.",
    )
    field_order = [
        *("mode", "blind_share", "repeats", "washout_days", "subset_size"),
        *("readers_per_case", "balanced", "reader_ids"),
    ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["blind_share"] = f"{100 * self.round.blind_share:g}"
        earlier = self.study.rounds.filter(purpose=Round.Purpose.READING).order_by("number")
        earlier = earlier.filter(number__lt=self.round.number) if self.round.pk else earlier
        cast("forms.ModelChoiceField[Round]", self.fields["repeats"]).queryset = earlier
        if not earlier.exists():
            del self.fields["repeats"], self.fields["washout_days"]

    def clean_blind_share(self) -> float:
        return float(self.cleaned_data["blind_share"] or 0) / 100

    def clean_washout_days(self) -> int:
        return int(self.cleaned_data["washout_days"] or 0)


class ConcordanceRoundForm(RoundForm):
    subset_size = forms.IntegerField(
        label="Training cases",
        min_value=1,
        max_value=planning.MAX_CONCORDANCE_CASES,
        help_text="Those set aside in screening come first, then unread ones drawn at random."
        " None of them counts in the results.",
    )
    reference = forms.ModelChoiceField(
        Member.objects.none(),
        label="Reference reader",
        help_text="The others are compared with this reader.",
    )
    criterion = forms.ChoiceField(label="Compare", required=False)
    tolerance = forms.FloatField(
        min_value=0,
        help_text="In the measurement's unit. Lengths are in mm, or in pixels without a scale.",
    )
    pass_percent = forms.IntegerField(
        label="Pass mark, in percent within the tolerance",
        required=False,
        min_value=1,
        max_value=100,
        help_text="A reader below it gets no other cases. Leave it empty for feedback only.",
    )
    field_order = [
        *("subset_size", "reference", "criterion", "tolerance", "pass_percent", "reader_ids")
    ]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        readers = self.study.members.readers().order_by("name")
        cast("forms.ModelChoiceField[Member]", self.fields["reference"]).queryset = readers
        numbers = [m for m in self.study.protocol.measurements if m.kind == "number"]
        labels = {m.key: f"{m.label} ({m.unit})" if m.unit else m.label for m in numbers}
        offer(self, "criterion", {"": "The position of each point", **labels})


class ReminderForm(forms.Form):
    days = forms.IntegerField(
        label="Remind by itself after this many idle days",
        min_value=0,
        max_value=MAX_REMINDER_DAYS,
        help_text="0 for never. It also tells readers when a wash-out has ended.",
    )
