"""Statistics put into words, tables and figures, as a `document.Section` list of plain data."""
