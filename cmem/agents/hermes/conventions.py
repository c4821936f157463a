"""Where Hermes Agent keeps things, and what it calls them."""

from contextlib import suppress
from pathlib import Path

from cmem.agents.base import Env, folder_in

RESUMING = ("--resume", "-r", "--continue", "-c")


def home(env: Env, profile: str = "") -> Path:
    """The folder of the profile that is named, else of the one in use."""
    root = root_folder(env)
    if not profile and root != _given_home(env):
        return _given_home(env)
    with suppress(OSError, ValueError):
        profile = profile or (root / "active_profile").read_text("utf-8").strip()
    return root if profile in ("", "default") else root / "profiles" / profile


def _given_home(env: Env) -> Path:
    return folder_in(env, "HERMES_HOME", ".hermes")


def root_folder(env: Env) -> Path:
    given = _given_home(env)
    return given.parent.parent if given.parent.name == "profiles" else given
