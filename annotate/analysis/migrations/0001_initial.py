import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("jobs", "0001_initial"),
        ("reading", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Measurements",
            fields=[
                ("values", models.JSONField(default=dict, help_text="Null where undefined.")),
                ("units", models.JSONField(default=dict)),
                ("notes", models.JSONField(default=dict, help_text="Why a value is undefined.")),
                (
                    "reading",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="measurements",
                        serialize=False,
                        to="reading.reading",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "measurements",
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        blank=True,
                        help_text="Empty for whichever cases have readings that are not measured yet.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "options",
                    models.JSONField(
                        default=dict, help_text="The chosen comparisons and subgroups."
                    ),
                ),
                ("choices", models.JSONField(default=dict, help_text="What the options can be.")),
                ("files", models.JSONField(default=list)),
                ("started_at", models.DateTimeField(blank=True, null=True)),
                ("made_at", models.DateTimeField(blank=True, null=True)),
                (
                    "outdated",
                    models.BooleanField(
                        default=False, help_text="A case changed after it was started."
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="jobs.job",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reports",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Consensus",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", models.JSONField(default=dict, help_text="Null where undefined.")),
                ("units", models.JSONField(default=dict)),
                ("notes", models.JSONField(default=dict, help_text="Why a value is undefined.")),
                (
                    "basis",
                    models.CharField(
                        choices=[
                            ("adjudicated", "Adjudicated"),
                            ("blind", "Blind"),
                            ("assisted", "Assisted"),
                        ],
                        max_length=12,
                    ),
                ),
                (
                    "preferred",
                    models.BooleanField(
                        help_text="The one of its case that exports and training take."
                    ),
                ),
                ("marks", models.JSONField()),
                (
                    "provenance",
                    models.JSONField(
                        help_text="Each mark's method, readers (member ids) and spread (mm, or px with no scale)."
                    ),
                ),
                (
                    "disagreement",
                    models.FloatField(
                        blank=True,
                        help_text="The widest spread, in percent of the image's diagonal; null for one reader.",
                        null=True,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="consensuses",
                        to="cases.case",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "consensuses",
                "indexes": [
                    models.Index(fields=["-disagreement"], name="analysis_co_disagre_b9e330_idx")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("case", "basis"), name="one_per_basis")
                ],
            },
        ),
    ]
