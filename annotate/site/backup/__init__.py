"""One ZIP file that holds a whole site, whichever database and storage it has.

manifest.json   the keys, the migrations applied, each table's columns, each file's entry
tables/NAME     one JSON array per row
files/NUMBER    the stored files
"""
