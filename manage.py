#!/usr/bin/env python
"""The `fiducial` command, for a checkout."""

from annotate.__main__ import main

if __name__ == "__main__":
    main()
