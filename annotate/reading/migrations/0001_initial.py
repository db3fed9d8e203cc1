import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("exchange", "0001_initial"),
        ("protocols", "0001_initial"),
        ("rounds", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="draft",
                        serialize=False,
                        to="rounds.assignment",
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        help_text="Of the reading that it changes; 0 for none."
                    ),
                ),
                (
                    "fields",
                    models.JSONField(
                        default=dict,
                        help_text="By name, such as marks.nasion; null for what was removed.",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Example",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("marks", models.JSONField(default=dict)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="example",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=1)),
                ("superseded", models.BooleanField(default=False)),
                ("marks", models.JSONField(default=dict)),
                ("answers", models.JSONField(default=dict)),
                (
                    "values",
                    models.JSONField(
                        default=dict, help_text="Measurements imported without points."
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                (
                    "seconds",
                    models.FloatField(
                        blank=True, help_text="Active time, without idle time.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="readings",
                        to="rounds.assignment",
                    ),
                ),
                (
                    "protocol_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="readings",
                        to="protocols.protocolversion",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="readings",
                        to="exchange.import",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("superseded", False)),
                        fields=("assignment",),
                        name="one_live_reading",
                    ),
                    models.UniqueConstraint(
                        fields=("assignment", "revision"), name="one_per_revision"
                    ),
                ],
            },
        ),
    ]
