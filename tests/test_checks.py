"""Only a real check that still failed at the end is shown as failing."""

import time

import pytest

from cmem import checks
from cmem.agents.turns import TurnBuilder
from cmem.commands import as_check, commands_in

FAILED = "FAILED tests/test_totals.py::test_basket - assert 1189 == 1190\n1 failed, 41 passed in 2.31s"
PASSED = "42 passed, 0 failed"


def failing(*runs):
    turn = TurnBuilder("origin", 0, "prompt")
    for command, status, output in runs:
        turn.act("command", command, status, output)
    return [failure.command for failure in checks.failing([("t", checks.events(turn.draft().actions))])]


@pytest.mark.parametrize(
    ("run", "shown"),
    [
        (("pytest -q", 1, FAILED), "pytest -q"),
        (("cd api && CI=1 uv run pytest -q 2>&1 | tail -5", 0, FAILED), "CI=1 uv run pytest -q"),
        (("npm run typecheck; echo done", 0, "src/a.ts(3,1): error TS2322: no"), "npm run typecheck"),
        (("go test ./... | head", 0, "--- FAIL: TestTax (0.00s)\nFAIL"), "go test ./..."),
        (("cargo clippy || true", 0, "error[E0308]: mismatched types"), "cargo clippy"),
        (("pnpm --filter web test > out.txt", 1, ""), "pnpm --filter web test"),
        (("make", 2, "make: *** [all] Error 1"), "make"),
    ],
)
def test_a_failed_check_is_shown_whatever_it_ran_through(run, shown):
    assert failing(run, ("ls tests", 0, "a.py"), ("grep -r pytest .", 0, "x")) == [shown]


@pytest.mark.parametrize(
    "run",
    [
        ("ls nope", 2, "ls: cannot access 'nope'"),
        ("which pytest", 1, ""),
        ('python -c "import pytest; pytest"', 1, "ModuleNotFoundError: No module named 'pytest'"),
        ("cat ci.log | grep FAILED", 0, FAILED),
        ("pytest --version", 1, "error"),
        ("pytest", 127, "bash: pytest: command not found"),
        ("pytest", 130, ""),
        ("pytest -q && git push", 1, f"{PASSED}\nfatal: no upstream"),
        ("pytest -q | tail", 0, PASSED),
        ("pytest -q | grep FAILED", 1, ""),
        ("ruff check --fix . | tail", 0, "Found 14 errors (14 fixed, 0 remaining)."),
        ("cat > run.sh <<'E'\npytest\nE", 1, "denied"),
    ],
)
def test_probes_and_checks_that_never_ran_are_no_failures(run):
    assert failing(run) == []


@pytest.mark.parametrize(
    ("later", "mended"),
    [
        ("sed -i s/a/b/ totals.py && pytest -q", True),
        ("python -m pytest -x 2>&1 | tail -3", True),
        ("pytest tests/test_totals.py", True),
        ("make test", True),
        ("pytest tests/test_other.py", False),
        ("ruff check .", False),
        ("echo pytest", False),
    ],
)
def test_a_later_pass_counts_only_if_it_ran_what_failed(later, mended):
    assert failing(("pytest -q", 1, FAILED), (later, 0, PASSED)) == ([] if mended else ["pytest -q"])


@pytest.mark.parametrize("piece", ["<<a ", '"', "a=b ", "npm -a ", " ", ">", "'\\"])
def test_no_command_line_is_slow_to_read(piece):
    began = time.process_time()
    assert not any(map(as_check, commands_in(piece * (4000 // len(piece)))))
    assert time.process_time() - began < 1
