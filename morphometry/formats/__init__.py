"""Tables and other tools' label files, to and from marks.

`tables` reads users' spreadsheets and `spreadsheets` writes them. `records` holds what every
format reads and writes, `registry` lists the formats, and each of the other modules is one format.
"""
