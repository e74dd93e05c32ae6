"""The command line: arguments and exit status. Nothing heavy is imported until a command runs."""

from rkhs_verify.cli.commands import main

__all__ = ["main"]
