"""`doctor`."""

import platform
from typing import Annotated

import typer

from cmem import __version__
from cmem.cli import common, output
from cmem.project import Cmem
from cmem.reports import NOTE, OK, PROBLEM

_COLOURS = {OK: "green", NOTE: "yellow", PROBLEM: "red"}
_COLUMN = len("problem  summariser  ")


def doctor(
    project: common.ProjectOption = None,
    deep: Annotated[
        bool, typer.Option("--deep", help="Authenticate every record, and check the index against the store.")
    ] = False,
    as_json: common.AsJson = False,
) -> None:
    """Find out why cmem does not remember. Changes nothing, and exits 1 if it finds a problem.

    \b
      cmem doctor
      cmem doctor --deep

    The output holds no conversation text, key, user name or home path, so it can go in a bug report.
    """
    findings = Cmem().admin().doctor(project, deep)
    problems = [finding.message for finding in findings if finding.level == PROBLEM]
    versions = {"cmem": __version__, "python": platform.python_version(), "system": platform.system()}
    if as_json:
        output.as_json(
            versions | {"problems": problems, "findings": [{"check": each.check} | each._asdict() for each in findings]}
        )
    else:
        output.say("cmem {cmem}, Python {python}, {system}".format(**versions))
        for level, message, fix, check in findings:
            print(output.beside(f"{output.style(level.ljust(7), _COLOURS[level])}  {check}", message, _COLUMN))
            if fix and level == OK:
                print(output.style(output.beside("", fix, _COLUMN), "dim"))
            elif fix:
                print(output.beside("", f"fix: {fix}", _COLUMN))
        output.say(f"{output.count(len(problems), 'problem')} found." if problems else "No problem found.")
    if problems:
        raise typer.Exit(1)
