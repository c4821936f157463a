"""The protocol against a real llama-server. The model is far too small to say anything of a summary's worth."""

import socket
import subprocess
import urllib.request
from contextlib import suppress

import pytest

from cmem.model import TURN_TYPES, Turn
from cmem.redact import Redactor
from cmem.summarise import questions
from cmem.summarise import work as model_work
from cmem.summarise.connection import connect
from cmem.summarise.provider import Choice
from tests.support import OUTER_ENV, ROOT, wait_for

pytestmark = [pytest.mark.llama, pytest.mark.timeout(900)]
TOOLS = ROOT / ".tools" / "llama"
KEY = "key-of-the-test-server"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    subprocess.run([ROOT / "tests" / "providers" / "install-llama.sh"], check=True, env=OUTER_ENV)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    argv = [TOOLS / "bin" / "llama-server", "-m", TOOLS / "smollm2.gguf", "--host", "127.0.0.1", "--port", str(port)]
    argv += ["--api-key", KEY, "-c", "2048", "-np", "1", "-t", "1", "--temp", "0", "--repeat-penalty", "1.2"]
    home = tmp_path_factory.mktemp("llama")
    with (home / "log").open("w") as log:
        server = subprocess.Popen(argv, env={"HOME": str(home)}, stdout=log, stderr=log)

    def is_ready():
        assert server.poll() is None, (home / "log").read_text()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{port}/health"):
            return True

    try:
        wait_for(is_ready, 120)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


@pytest.fixture(autouse=True)
def settings(shop, url, monkeypatch):
    monkeypatch.setenv("CMEM_SUMMARY_API_KEY", KEY)
    shop.set(provider="openai", base_url=url, model="smollm2", timeout=400)


def test_the_server_holds_the_model_to_our_schema(url):
    turn = Turn("t1", "s1", 1, 0, "Should prices be floats or cents?", "We will use cents, because floats round badly.")
    question = questions.about_turns([turn], "", [], Redactor())
    answer = connect(Choice("openai", "smollm2", url, timeout=400))(question)
    assert list(answer) == ["topic", "turns", "facts"]
    assert answer["topic"] and answer["turns"]
    assert all(entry["type"] in TURN_TYPES for entry in answer["turns"])
    assert all(list(fact) == ["turn", "kind", "text", "replaces"] for fact in answer["facts"])


def test_a_rule_comes_back(shop):
    assert model_work.reword_rule(shop.project, "always run the linter first", ["run the linter first"]), shop.problems


def test_a_wrong_key(shop, monkeypatch):
    monkeypatch.setenv("CMEM_SUMMARY_API_KEY", "wrong")
    shop.talk()
    assert not shop.summarise()
    assert "HTTP 401" in shop.problems


def test_more_than_its_context_holds(shop):
    shop.talk(4, "Why is it slow? " * 300, "Because of the cache. " * 300)
    assert not shop.summarise()
    assert "size of its context" in shop.problems
