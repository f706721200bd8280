from worldgauge.cli.commands.eval_ import command

HELP = "Check the inputs and set-up of an `eval`, given the same flags, without scoring."

__all__ = ["HELP", "command"]
