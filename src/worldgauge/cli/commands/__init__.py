"""A module for each command, holding a `command` function or a Typer `app`.

`--help` imports them all, so each imports the API inside its function.
"""
