"""A whole study's statistics: `tabulation.tabulate` its cases, then `analysis.analyse` them."""
