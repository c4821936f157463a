"""Reads and edits an agent's command line. What follows `--` is never an option."""

from collections.abc import Collection, Iterator


def given(argv: list[str], *names: str) -> bool:
    return next(_spans(argv, names), None) is not None


def values(argv: list[str], *names: str) -> list[str]:
    """What an option was given, as `--name x`, `--name=x` or `-nx`."""
    return [value for _, _, value in _spans(argv, names)]


def without(argv: list[str], *names: str, starting: str = "") -> list[str]:
    """`argv` less an option that takes a value, wherever that value starts with `starting`."""
    spans = (range(start, end) for start, end, value in _spans(argv, names) if value.startswith(starting))
    dropped = {index for span in spans for index in span}
    return [word for index, word in enumerate(argv) if index not in dropped]


def extended(argv: list[str], *options: str) -> list[str]:
    """`argv` with `options` after the user's own."""
    end = _end(argv)
    return [*argv[:end], *options, *argv[end:]]


def words(argv: list[str], valued: Collection[str]) -> list[str]:
    """The subcommands and arguments. `valued` names the options that take a value."""
    found: list[str] = []
    rest = iter(argv[1 : _end(argv)])
    for word in rest:
        if word in valued:
            next(rest, None)
        elif not word.startswith("-"):
            found.append(word)
    return found


def _end(argv: list[str]) -> int:
    return argv.index("--") if "--" in argv else len(argv)


def _spans(argv: list[str], names: Collection[str]) -> Iterator[tuple[int, int, str]]:
    end = _end(argv)
    for index, word in enumerate(argv[1:end], 1):
        name, equals, value = word.partition("=")
        if word in names:
            yield index, min(index + 2, end), argv[index + 1] if index + 1 < end else ""
        elif equals and name in names:
            yield index, index + 1, value
        elif word[:2] in names and " " not in name:
            yield index, index + 1, word[2:]
