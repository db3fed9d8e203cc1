"""The database itself refuses to change a line of the audit log."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

STATEMENTS = {
    "sqlite": [
        """CREATE TRIGGER audit_is_append_only BEFORE UPDATE ON studies_auditevent
        BEGIN SELECT RAISE(ABORT, 'The audit log is append-only'); END"""
    ],
    "postgresql": [
        """CREATE OR REPLACE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN RAISE EXCEPTION 'The audit log is append-only'; END $$""",
        """CREATE TRIGGER audit_is_append_only BEFORE UPDATE ON studies_auditevent
        FOR EACH ROW EXECUTE FUNCTION refuse_audit_change()""",
    ],
}


def add_trigger(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for statement in STATEMENTS[schema_editor.connection.vendor]:
        schema_editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]
    operations = [migrations.RunPython(add_trigger)]
