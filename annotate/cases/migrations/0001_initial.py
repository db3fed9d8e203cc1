import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="May name the patient: for managers only.", max_length=255
                    ),
                ),
                (
                    "patient_key",
                    models.CharField(
                        help_text="Opaque; one patient's films share it.", max_length=64
                    ),
                ),
                (
                    "split",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("train", "Train"),
                            ("validation", "Validation"),
                            ("test", "Test"),
                        ],
                        max_length=10,
                    ),
                ),
                ("metadata", models.JSONField(blank=True, default=dict)),
                (
                    "patient_id_key",
                    models.CharField(blank=True, help_text="A keyed hash.", max_length=32),
                ),
                (
                    "institution_key",
                    models.CharField(blank=True, help_text="A keyed hash.", max_length=32),
                ),
                (
                    "accession_key",
                    models.CharField(blank=True, help_text="A keyed hash.", max_length=32),
                ),
                ("width", models.PositiveIntegerField(default=0)),
                ("height", models.PositiveIntegerField(default=0)),
                ("bits", models.PositiveSmallIntegerField(default=8)),
                ("darkest", models.PositiveIntegerField(default=0)),
                ("brightest", models.PositiveIntegerField(default=255)),
                ("window_black", models.FloatField(default=0)),
                ("window_white", models.FloatField(default=255)),
                (
                    "burned_in",
                    models.BooleanField(
                        default=False,
                        help_text="The file says that it shows identifying text; nobody has checked.",
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts changes to the pixels."
                    ),
                ),
                ("pixel_digest", models.CharField(blank=True, max_length=64, null=True)),
                (
                    "file_digest",
                    models.CharField(blank=True, help_text="Lets an import resume.", max_length=80),
                ),
                ("jpeg_file", models.CharField(blank=True, max_length=200)),
                ("pyramid_file", models.CharField(blank=True, max_length=200)),
                ("spacing_x_mm", models.FloatField(blank=True, null=True)),
                ("spacing_y_mm", models.FloatField(blank=True, null=True)),
                (
                    "spacing_source",
                    models.CharField(
                        choices=[
                            ("manual", "set by hand"),
                            ("calibrated", "calibrated in the DICOM file"),
                            ("magnification_corrected", "corrected for magnification"),
                            ("detector", "at the detector, so anatomy is magnified"),
                            ("pixel_spacing", "the DICOM pixel spacing"),
                            ("none", "no scale"),
                        ],
                        default="none",
                        max_length=30,
                    ),
                ),
                (
                    "calibration",
                    models.JSONField(
                        blank=True, default=dict, help_text="How a manual scale was found."
                    ),
                ),
                (
                    "file_spacing",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The file's own x, y and source, to go back to.",
                    ),
                ),
                ("exclusion_reason", models.CharField(blank=True, max_length=200)),
                ("for_concordance", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cases",
                        to="studies.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Alias",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="studies.study",
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="aliases",
                        to="cases.case",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "aliases",
            },
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=["study", "patient_key"], name="cases_case_study_i_c1287c_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=["study", "file_digest"], name="cases_case_study_i_282460_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=["study", "spacing_source", "burned_in"],
                name="cases_case_study_i_8a3143_idx",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_case_per_name"),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                fields=("study", "pixel_digest"), name="one_case_per_image"
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(
                        ("spacing_source", "none"), ("spacing_x_mm", None), ("spacing_y_mm", None)
                    ),
                    models.Q(
                        models.Q(("spacing_source", "none"), _negated=True),
                        ("spacing_x_mm__gt", 0),
                        ("spacing_y_mm__gt", 0),
                    ),
                    _connector="OR",
                ),
                name="spacing_has_a_source",
            ),
        ),
        migrations.AddConstraint(
            model_name="alias",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_alias_per_name"),
        ),
    ]
