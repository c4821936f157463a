"""What `doctor` finds, in a form that is safe to paste in a bug report."""

import os
import pwd
import re
from contextlib import suppress
from pathlib import Path

from cmem.redact import Redactor
from cmem.reports import Finding
from cmem.text import one_line


def shareable(finding: Finding) -> Finding:
    message, fix = (_scrubbed(text) for text in (finding.message, finding.fix))
    if finding.check == "project":  # in the home folder, the project is named after the user
        message = _anonymous(message)
    return finding._replace(message=message, fix=fix)


def _scrubbed(text: str) -> str:
    for variable, shown in (("CMEM_HOME", "$CMEM_HOME"), ("HOME", "$HOME")):
        if len(folder := os.environ.get(variable, "").rstrip("/")) > 1:
            given = Path(folder).expanduser().absolute()
            for form in sorted({str(given), os.path.realpath(given)}, key=len, reverse=True):
                text = re.sub(re.escape(form) + r"(?![\w.-])", shown, text)
    text = re.sub(r"'(\$[A-Z_]*HOME[^']*)'", r'"\1"', text)  # so that a fix can still be pasted into a shell
    # A user may be called claude or test, so the name is hidden only in paths and as a project.
    text = re.sub(r"\S*/\S*|-p \S+|from \S+ is injected", lambda part: _anonymous(part[0]), one_line(text))
    return Redactor()(text)


def _anonymous(text: str) -> str:
    names = {os.environ.get("USER", ""), os.environ.get("LOGNAME", "")}
    with suppress(KeyError):
        names.add(pwd.getpwuid(os.getuid()).pw_name)
    for name in filter(None, names):
        text = re.sub(rf"(?i)(?<![^\W_]|\$){re.escape(name)}(?![^\W_])", "USER", text)
    return text
