"""Studies, their members, who may see what, and the audit log."""
