import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0001_initial"),
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("url", models.CharField(max_length=500)),
                ("username", models.CharField(blank=True, max_length=200)),
                ("sealed_secret", models.TextField(blank=True)),
                (
                    "studies",
                    models.ManyToManyField(
                        blank=True, related_name="pacs_endpoints", to="studies.study"
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Origin",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="cases.case",
                    ),
                ),
                ("sealed_tags", models.TextField()),
                (
                    "sent",
                    models.JSONField(
                        default=dict, help_text="The last report's UID, by endpoint id."
                    ),
                ),
                (
                    "endpoint",
                    models.ForeignKey(
                        help_text="Empty for a case that was received by C-STORE.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="origins",
                        to="pacs.endpoint",
                    ),
                ),
            ],
        ),
    ]
