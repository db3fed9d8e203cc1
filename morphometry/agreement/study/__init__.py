"""A whole study's statistics: `table.tabulate` its cases, then `analysis.analyse` the table."""
