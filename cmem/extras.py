"""What to say when a feature needs an optional dependency that is not installed."""

import os
import sys

from cmem.errors import CmemError


def missing(extra: str, feature: str) -> CmemError:
    """The command names a folder or a URL, as the cmem on PyPI is someone else's."""
    return CmemError(
        f"{feature} needs the {extra} extra",
        f"run `{_installer()} '.[{extra}]'` in cmem's source folder, or give it 'cmem[{extra}] @ git+URL'",
    )


def _installer() -> str:
    """The one that made this environment. Any other would put the extra where cmem does not look."""
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        return "pipx install --force"
    if os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml")):
        return "uv tool install --force"
    return "pip install"
