import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("exchange", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "name",
                    models.CharField(
                        help_text="As it appears in tables and reports.", max_length=150
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("quick", "Quick"),
                            ("unet", "Unet"),
                            ("deeplab", "Deeplab"),
                            ("outside", "Outside"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "is_current",
                    models.BooleanField(
                        default=False,
                        help_text="Pre-fills assisted rounds; a validation study's pinned model.",
                    ),
                ),
                ("weights", models.FileField(blank=True, max_length=255, upload_to="")),
                (
                    "card",
                    models.JSONField(
                        default=dict, help_text="A `cards.Card`; empty for an outside model."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("withdrawn_at", models.DateTimeField(blank=True, null=True)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="model_versions",
                        to="studies.study",
                    ),
                ),
                (
                    "trained_on",
                    models.ManyToManyField(
                        blank=True, related_name="trained_models", to="cases.case"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Suggestion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("marks", models.JSONField(default=dict)),
                (
                    "values",
                    models.JSONField(
                        default=dict,
                        help_text="Measurements that an outside model gave without points.",
                    ),
                ),
                (
                    "flags",
                    models.JSONField(
                        default=list, help_text="Why it needs a careful look, in words."
                    ),
                ),
                (
                    "usefulness",
                    models.FloatField(
                        default=0, help_text="Assisted rounds serve the highest first."
                    ),
                ),
                ("embedding", models.JSONField(default=list, help_text="Close for similar films.")),
                ("seconds", models.FloatField(blank=True, null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to="cases.case",
                    ),
                ),
                (
                    "model_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to="learning.modelversion",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="suggestions",
                        to="exchange.import",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("cross_validation", "cross-validation"),
                            ("validation", "validation cases"),
                            ("test", "test cases"),
                        ],
                        max_length=20,
                    ),
                ),
                ("marks", models.JSONField()),
                (
                    "reference",
                    models.JSONField(help_text="The blind consensus when the trial was made."),
                ),
                (
                    "error",
                    models.FloatField(
                        help_text="The mean over its marks, as a share of the diagonal."
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="cases.case",
                    ),
                ),
                (
                    "model_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trials",
                        to="learning.modelversion",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                fields=("study", "number"), name="one_model_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_model_per_name"),
        ),
        migrations.AddConstraint(
            model_name="modelversion",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_current", True)),
                fields=("study",),
                name="one_current_model",
            ),
        ),
        migrations.AddIndex(
            model_name="suggestion",
            index=models.Index(
                fields=["model_version", "-usefulness"], name="learning_su_model_v_9fcae5_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="suggestion",
            constraint=models.UniqueConstraint(
                fields=("model_version", "case"), name="one_suggestion_per_model_and_case"
            ),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.UniqueConstraint(
                fields=("model_version", "case"), name="one_trial_per_case"
            ),
        ),
    ]
