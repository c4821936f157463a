"""What `Cmem`, `Project` and `OpenRun` share."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any, NamedTuple

from cmem.errors import explain
from cmem.model import Progress, Report


class Conditions(NamedTuple):
    """What a door asks of the work that is done for it."""

    patience: float
    warn: Report
    progress: Progress | None
    current: bool


class Facade:
    """Its public methods raise `CmemError` in place of `OSError`."""

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if isinstance(method, FunctionType) and not name.startswith("_"):
                setattr(cls, name, _explaining(method))


def _explaining(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(*arguments: Any, **options: Any) -> Any:
        try:
            return method(*arguments, **options)
        except OSError as error:
            raise explain(error) from error

    return call
