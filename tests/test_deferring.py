import sys
import threading

import pytest

from cmem.imports import deferring


@pytest.fixture
def slow(tmp_path, monkeypatch):
    (tmp_path / "slow.py").write_text("LIMIT = 3\ndef double(number): return 2 * number\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # pytest has threads of its own
    yield
    sys.modules.pop("slow", None)


def test_a_deferred_function_imports_its_module_when_called(slow):
    with deferring("slow", "double"):
        from slow import double
    assert "slow" not in sys.modules
    assert double(number=4) == 8
    assert sys.modules["slow"].LIMIT == 3


def test_a_module_imported_whole_still_works_afterwards(slow):
    with deferring("slow"):
        import slow as module
    assert "slow" not in sys.modules
    assert module.LIMIT == 3


def test_any_other_name_comes_from_the_real_module(slow):
    with deferring("slow", "double"):
        from slow import LIMIT
    assert LIMIT == 3
    assert sys.modules["slow"].__file__.endswith("slow.py")


def test_a_module_that_is_imported_already_is_left_alone(slow):
    import slow as module

    with deferring("slow", "double"):
        from slow import double
    assert double is module.double
    assert sys.modules["slow"] is module


def test_nothing_is_deferred_while_another_thread_could_see_it(slow, monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    with deferring("slow", "double"):
        assert "slow" not in sys.modules
