from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("pacs", "0001_initial")]

    operations = [
        migrations.RemoveField(model_name="origin", name="sent_uid"),
        migrations.AddField(
            model_name="origin",
            name="sent",
            field=models.JSONField(
                default=dict, help_text="The last report's UID, by endpoint id."
            ),
        ),
    ]
