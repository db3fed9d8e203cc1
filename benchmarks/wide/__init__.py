"""Every page, endpoint and command, timed on a small study and on a large one."""
