"""Looks up one of aider's settings as aider does: command line, environment, .env files, then .aider.conf.yml."""

from contextlib import suppress
from io import StringIO
from pathlib import Path
from typing import Any

import yaml

from cmem.agents import options
from cmem.agents.base import Launch, user_home
from cmem.agents.payload import mapping
from cmem.lines import decode


class Settings:
    def __init__(self, launch: Launch, root: Path) -> None:
        self._argv, self._env, self._conf = launch.argv, dict(launch.env), dict[str, Any]()
        folders = (user_home(launch.env), root, launch.folder)  # the last wins
        named = options.values(launch.argv, "-c", "--config")
        for path in [launch.folder / name for name in named] or [folder / ".aider.conf.yml" for folder in folders]:
            with suppress(OSError, yaml.YAMLError):  # aider will say what is wrong
                self._conf.update(mapping(yaml.safe_load(decode(path.read_bytes()))))
        dotenvs = [folder / ".env" for folder in folders] + [launch.folder / name for name in self.get("env-file")]
        for path in dotenvs:
            with suppress(OSError):
                self._env.update(_variables(decode(path.read_bytes())))

    def get(self, name: str) -> list[str]:
        return options.values(self._argv, f"--{name}") or self._configured(name)

    def is_on(self, name: str) -> bool:
        flags = [word for word in self._argv if word in (f"--{name}", f"--no-{name}")]
        if flags:
            return flags[-1] == f"--{name}"
        return any(value.lower() in ("true", "yes", "on", "1") for value in self._configured(name))

    def _configured(self, name: str) -> list[str]:
        value = self._env.get("AIDER_" + name.upper().replace("-", "_"), self._conf.get(name))
        if isinstance(value, str) and value.startswith("["):
            with suppress(yaml.YAMLError):
                value = yaml.safe_load(value)
        return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _variables(text: str) -> dict[str, str]:
    """The variables in an env file, read by the library that aider uses."""
    import logging

    from dotenv import dotenv_values

    logging.getLogger("dotenv").setLevel(logging.ERROR)  # aider warns of a bad line itself
    values = dotenv_values(stream=StringIO(text, newline=None))
    return {name: value for name, value in values.items() if value is not None}
