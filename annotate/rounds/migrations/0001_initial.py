import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import annotate.rounds.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("learning", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Screening",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="screening",
                        serialize=False,
                        to="cases.case",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("concordance", "Concordance"),
                            ("adjudication", "Adjudication"),
                        ],
                        default="reading",
                        max_length=20,
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(help_text="Counted within its purpose, from 1."),
                ),
                (
                    "seed",
                    models.BigIntegerField(
                        default=annotate.rounds.models.new_seed,
                        help_text="Decides all of the round's draws.",
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[("blind", "Blind"), ("assisted", "Assisted")],
                        default="blind",
                        max_length=10,
                    ),
                ),
                (
                    "blind_share",
                    models.FloatField(
                        default=0,
                        help_text="The share of an assisted round's cases, drawn at random, read blind.",
                    ),
                ),
                (
                    "inputs",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The protocol's inputs to ask for; empty for all.",
                    ),
                ),
                (
                    "reader_ids",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The members who read in it; empty for all readers.",
                    ),
                ),
                (
                    "readers_per_case",
                    models.PositiveIntegerField(
                        blank=True, help_text="Empty if everyone reads everything.", null=True
                    ),
                ),
                (
                    "balanced",
                    models.BooleanField(
                        default=True,
                        help_text="Whether every two readers share equally many cases.",
                    ),
                ),
                (
                    "subset_size",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="How many cases were drawn for it; empty for all cases.",
                        null=True,
                    ),
                ),
                (
                    "washout_days",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="How long after a reader last saw a case they may get it again.",
                    ),
                ),
                (
                    "criterion",
                    models.CharField(
                        blank=True,
                        help_text="The measurement to compare; empty for the points.",
                        max_length=64,
                    ),
                ),
                ("tolerance", models.FloatField(blank=True, null=True)),
                (
                    "pass_percent",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="How much must be within the tolerance to go on reading.",
                        null=True,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "admitted",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Who passed, or was let in by a manager.",
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "reference",
                    models.ForeignKey(
                        blank=True,
                        help_text="The reader with whom a concordance round compares the others.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="studies.member",
                    ),
                ),
                (
                    "repeats",
                    models.ForeignKey(
                        blank=True,
                        help_text="Each reader gets only the cases that they read in that round.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="repeated_by",
                        to="rounds.round",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rounds",
                        to="studies.study",
                    ),
                ),
                (
                    "subset",
                    models.ManyToManyField(
                        blank=True, related_name="subset_rounds", to="cases.case"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.UUIDField(
                        default=uuid.uuid4,
                        help_text="All that identifies the case to its reader.",
                        unique=True,
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[("blind", "Blind"), ("assisted", "Assisted")], max_length=10
                    ),
                ),
                (
                    "randomised",
                    models.BooleanField(default=False, help_text="Whether a draw chose the mode."),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("submitted", "Submitted"),
                            ("skipped", "Skipped"),
                            ("released", "Returned to the pool"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                (
                    "flag",
                    models.TextField(
                        blank=True, help_text="Why the reader skipped or flagged the case."
                    ),
                ),
                (
                    "return_note",
                    models.TextField(blank=True, help_text="Why a manager sent it back."),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "opened_at",
                    models.DateTimeField(
                        blank=True, help_text="Empty while only preloaded.", null=True
                    ),
                ),
                (
                    "seen_at",
                    models.DateTimeField(
                        blank=True, help_text="When it was last opened.", null=True
                    ),
                ),
                ("finished_at", models.DateTimeField(blank=True, null=True)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="cases.case",
                    ),
                ),
                (
                    "reader",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="assignments",
                        to="studies.member",
                    ),
                ),
                (
                    "suggestion",
                    models.ForeignKey(
                        blank=True,
                        help_text="What the reader is shown. It never changes.",
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="assignments",
                        to="learning.suggestion",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="assignments",
                        to="rounds.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seen_at", models.DateTimeField()),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="studies.member",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                fields=("study", "purpose", "number"), name="one_round_per_number"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                fields=["reader", "state", "round", "finished_at"], name="turns_of_a_reader"
            ),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(fields=["case", "round", "state", "reader"], name="turns_at_a_case"),
        ),
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("flag", ""), _negated=True),
                fields=["round"],
                name="flagged_turns",
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("round", "reader", "case"), name="one_turn_per_round"
            ),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(
                fields=("member", "case"), name="one_sighting_per_case"
            ),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(
                condition=models.Q(("case", None)),
                fields=("member",),
                name="one_sighting_of_the_study",
            ),
        ),
    ]
