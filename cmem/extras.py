"""What to say when a feature needs an optional dependency that is not installed."""

import sys
from pathlib import Path

from cmem.errors import CmemError


def missing(extra: str, feature: str) -> CmemError:
    """The error for a missing extra. Its hint names a folder or URL, since the cmem on PyPI is someone else's."""
    installer, wanted = "pip install", extra
    if Path(sys.prefix, "pipx_metadata.json").exists():
        installer = "pipx install --force"
    elif (receipt := Path(sys.prefix, "uv-receipt.toml")).exists():
        installer = "uv tool install --force"
        wanted = ",".join(sorted({extra, *_extras_in(receipt)}))  # uv removes those that are not named again
    return CmemError(
        f"{feature} needs the {extra} extra",
        f"run `{installer} '.[{wanted}]'` in cmem's source folder, or give it 'cmem[{wanted}] @ git+URL'",
    )


def _extras_in(receipt: Path) -> list[str]:
    import tomllib

    try:
        return list(tomllib.loads(receipt.read_text("utf-8"))["tool"]["requirements"][0]["extras"])
    except (OSError, ValueError, LookupError, TypeError):
        return []
