"""What is added to a prompt or a failed command, through the real hook."""

import json
import re
import sys

import pytest

from cmem.tokens import estimate
from tests.claude_files import Conversation

OTHER_WORK = [
    ("Put the opening hours on the contact page.", "They are under the map."),
    ("Why is the logo stretched?", "Its height was fixed. It keeps its ratio now."),
    ("Sort the supplier list by name.", "Suppliers are sorted by name."),
]
ERROR = "ImportError: libvips.so.42: cannot open shared object file"
RULE = "Voucher codes expire after 45 days, because the accountant closes the books quarterly."


@pytest.fixture(autouse=True)
def other_work(machine):
    machine.chat(*OTHER_WORK, session="other", days_ago=1)


def recall(machine, prompt, talk=None):
    return (talk or Conversation(machine)).injected("UserPromptSubmit", prompt=prompt)


def ids(text):
    return re.findall(r"(?m)^\[(\w{8})\]", text)


@pytest.mark.parametrize(
    ("turns", "prompt", "ruling"),
    [
        (
            [
                ("Guests hate how fast the checkout session times out.", "It lasts 5 minutes. Should I raise it?"),
                ("what is usual?", "Anything from a quarter of an hour upwards."),
                ("ok, 40 minutes, and warn at 35", "Done: 40 minutes, with a banner five minutes before."),
            ],
            "the checkout session times out too fast for guests, change it",
            "40 minutes",
        ),
        (
            [
                ("O frete grátis está dando prejuízo nas entregas rurais.", "Hoje vale para tudo. Quer um mínimo?"),
                ("sim, 250 reais, e nunca para móveis", "Feito: mínimo de 250 reais, móveis ficam de fora."),
            ],
            "como funciona o frete grátis nas entregas rurais?",
            "250 reais",
        ),
        (
            [
                ("库存预警邮件太频繁了，仓库一直在抱怨。", "现在每小时发一次。要合并吗？"),
                ("好，每天早上七点发一封", "已改成每天早上七点汇总发送，周末不发。"),
            ],
            "库存预警邮件是怎么发的？",
            "早上七点",
        ),
    ],
    ids=["English", "Portuguese", "Chinese"],
)
def test_a_complaint_recalls_the_ruling_and_not_the_next_matter(machine, turns, prompt, ruling):
    machine.chat(*turns, ("Rename the zeppelin icon", "The zeppelin icon is called airship.svg now."), days_ago=40)
    text = recall(machine, prompt)
    assert ruling in text and "zeppelin" not in text


def test_a_later_session_that_amends_the_ruling_comes_last(machine):
    first = [
        ("Customers say that their parcels get returned too early.", "The depot holds them for 5 days. Longer?"),
        ("yes, 9 days", "Settled: the depot locker hold lasts 9 days, and a locker reminder goes by SMS on day 7."),
    ]
    later = (
        "An amendment to the depot locker hold: the lockers are full.",
        "The depot locker hold lasts 6 days instead of 9, and the locker reminder goes by SMS on day 4.",
    )
    machine.chat(*first, days_ago=20)
    machine.chat(later, session="later", days_ago=4)
    text = recall(machine, "customers complain that the depot returns their parcels too early")
    assert "6 days" in text.splitlines()[-2]
    assert f"but see {ids(text)[-1]}" in text


def test_a_replaced_choice_brings_its_replacement_and_is_not_told_as_standing(machine):
    machine.chat(("Let's go with Sendle for rural parcels.", "Rural parcels now go through Sendle."), days_ago=9)
    machine.chat(("They lost three boxes. Use Aramex instead of Sendle.", "Swapped."), session="later", days_ago=4)
    text = recall(machine, "who carries rural parcels?")
    assert "Aramex instead of Sendle" in text and "go with Sendle" not in text and "through Sendle" not in text


def test_a_retired_proposal_is_not_recalled_through_the_turn_that_made_it(machine):
    advice = "I'd go with Typesense for the catalogue lookup: it handles typos and runs in one process."
    machine.chat(("what should power the catalogue lookup?", advice), ("ok do that", "Done, it is wired in."))
    prompt = "what powers our catalogue lookup?"
    assert "Typesense" in recall(machine, prompt)
    machine.run("retire", *(fact["id"] for fact in machine.json("facts")["facts"] if "Typesense" in fact["text"]))
    assert "Typesense" not in recall(machine, prompt)


def test_a_models_fact_is_given(machine):
    machine.chat(("Look into the voucher expiry", "I went through the voucher expiry code and set a constant to 45."))
    answer = {"topic": "Vouchers", "facts": [{"kind": "decision", "text": RULE, "turn": 1}], "titles": []}
    script = machine.root / "model.py"
    script.write_text(f"import sys; sys.stdin.read(); print({json.dumps(answer)!r})")
    machine.run("config", "set", "summary.provider", "command")
    machine.run("config", "set", "summary.command", f"{sys.executable} {script}")
    machine.run("import", machine.root / "chats/shop-s1.jsonl", "--summarise", "-p", "shop")
    assert f"Noted: {RULE}" in machine.run("recall", "what is the voucher expiry?").stdout


def test_a_pruned_turn_is_recalled_by_its_facts_and_a_note_by_its_text(machine):
    machine.chat(
        ("We decided to let voucher codes expire after 45 days, because of the audit.", "Agreed."), days_ago=30
    )
    machine.run("prune", "--older-than", "20d", "--keep-summaries", "--yes")
    machine.run("remember", "The staging database is called walrus")
    assert "45 days" in machine.run("recall", "when do voucher codes expire?").stdout
    assert "Note: The staging database is called walrus" in recall(machine, "what is the staging database called?")


def test_at_most_three_turns_in_a_few_hundred_tokens(machine):
    for number in range(6):
        reply = f"Voucher batch {number} expires with its campaign. " * 80
        machine.chat((f"Check the voucher campaign expiry of batch {number}", reply), session=f"batch{number}")
    text = recall(machine, "how does voucher campaign expiry work for a batch?")
    assert 0 < len(ids(text)) <= 3 and estimate(text) <= 480


def test_nothing_is_repeated_from_the_brief_or_the_instructions(machine):
    machine.chat(("When should voucher codes expire?", f"We decided this. {RULE}"))
    prompt = "when do voucher codes expire?"
    assert "45 days" in recall(machine, prompt)
    talk = Conversation(machine)
    assert "45 days" in talk.injected()
    assert recall(machine, prompt, talk) == ""
    assert machine.files_holding("accountant") == []
    (machine.folder / "CLAUDE.md").write_text(f"# Shop\n\n- {RULE}\n")
    assert recall(machine, prompt) == ""


def test_nor_from_the_brief_of_a_wrapped_run(machine):
    machine.chat(("When should voucher codes expire?", f"We decided this. {RULE}"))
    event = Conversation(machine).event("UserPromptSubmit", prompt="when do voucher codes expire?")
    agent, answer = machine.root / "claude", machine.root / "answer"
    agent.write_text(f"#!/bin/sh\necho '{event}' | cmem hook claude > '{answer}'\n")
    agent.chmod(0o755)
    machine.run("start", "--", agent)
    assert answer.read_text() == ""
    machine.run("start", "--budget", "0", "--", agent)
    assert "45 days" in answer.read_text()


def test_routine_prompts_get_nothing_though_the_history_is_full_of_them(machine):
    routine = ["ok ship it", "commit and push to origin", "run the full test suite", "continue where you left off"]
    routine += ["amend the last commit", "pode commitar e subir", "提交并推送", "繼續"]
    machine.chat(*((prompt, f"Done: {prompt}.") for prompt in routine))
    assert [prompt for prompt in routine if recall(machine, prompt)] == []


def test_the_command_shows_what_the_hook_adds_and_says_why(machine):
    machine.chat(("When should voucher codes expire?", RULE))
    prompt = "when do voucher codes expire?"
    done = machine.run("recall", prompt)
    assert done.stdout == recall(machine, prompt) + "\n"
    assert re.search(rf"{ids(done.stdout)[0]} has \d+% of the evidence", done.stderr)
    assert machine.json("recall", prompt)["ids"] == ids(done.stdout)
    for prompt, env, reason in [
        ("ok ship it", {}, "routine"),
        ("", {}, "routine"),
        ("zeppelin mooring", {}, "no earlier turn"),
        ("paint a zeppelin mural beside the harbour, with a voucher", {}, "of the evidence needed"),
        ("when do voucher codes expire?", {"CMEM_RECALL_BUDGET": "0"}, "recall_budget"),
        ("when do voucher codes expire?", {"CMEM_INJECT": "false"}, "inject is off"),
    ]:
        done = machine.run("recall", prompt, env=env)
        assert done.stdout == "" and reason in done.stderr, prompt


def history(machine, *steps, reply="The image lacked the library. The Dockerfile installs libvips42 now."):
    """One turn, weeks ago. A step is a file to change, or the arguments of `run`."""
    talk = Conversation(machine, days_ago=20)
    talk.ask("the thumbnails are broken")
    for step in steps:
        talk.edit(step) if isinstance(step, str) else talk.run(*step)
    talk.answer(f"Let me reproduce that first.\n\n{reply}")
    return talk.imported()


def failed(talk, output, **fields):
    given = {"tool_name": "Bash", "tool_input": {"command": "pytest -x"}, "error": f"Exit code 1\n{output}"}
    return talk.injected("PostToolUseFailure", **given | fields)


FAILS, PASSES = ("pytest -q", f"thumbs.py:12: {ERROR}\n1 failed in 0.31s", 1), ("pytest -q", "9 passed")
AGAIN = f"thumbs.py:57: {ERROR}\n3 failed in 2.04s"


def test_an_error_in_a_long_prompt_recalls_its_fix(machine):
    history(machine, FAILS, "Dockerfile", PASSES)
    log = "\n".join(f"worker{number} heartbeat shard{number}" for number in range(200))
    assert "installs libvips42" in recall(machine, f"the nightly job died:\n{log}\n{ERROR}\n{log}")


def test_a_failed_command_gets_the_fix_once_and_without_what_did_not_help(machine):
    history(machine, FAILS, "setup.cfg", FAILS, "Dockerfile", ("docker compose build web",), PASSES)
    talk = Conversation(machine)
    text = failed(talk, AGAIN)
    assert "installs libvips42" in text and "Changed: Dockerfile\n" in text
    assert "Ran: docker compose build web" in text and "Then passed: pytest -q" in text
    assert failed(talk, AGAIN) == ""


def test_the_fix_may_come_a_turn_later(machine):
    talk = history(machine, FAILS, reply="It cannot find a library.")
    talk.ask("install it then")
    talk.edit("Dockerfile")
    talk.run(*PASSES)
    talk.answer("The Dockerfile installs libvips42 now.")
    assert "installs libvips42" in failed(Conversation(talk.imported().machine), AGAIN)


@pytest.mark.parametrize(
    "steps",
    [
        [FAILS, "Dockerfile"],
        [FAILS, "Dockerfile", FAILS],
        [FAILS, "Dockerfile", ("ruff check", "All checks passed")],
        [FAILS, "Dockerfile", ("pytest -q | tail -3", "FAILED test_thumbs.py::test_size\n1 failed")],
        [FAILS, ("cat Dockerfile",), PASSES],
    ],
    ids=["not run again", "fails again", "another check passes", "a pipe hides the failure", "passes by luck"],
)
def test_no_fix_is_claimed_unless_the_check_was_seen_to_pass(machine, steps):
    history(machine, *steps)
    assert failed(Conversation(machine), AGAIN) == ""


def test_nor_for_another_error_or_an_odd_event(machine):
    history(machine, FAILS, "Dockerfile", PASSES)
    talk = Conversation(machine)
    for output in (AGAIN.replace("libvips", "libpq"), AGAIN.replace("42", "43"), "1 failed in 0.31s", ""):
        assert failed(talk, output) == ""
    for fields in ({"is_interrupt": True}, {"agent_id": "a1"}, {"tool_input": 7}, {"error": None}):
        assert failed(talk, AGAIN, **fields) == ""
    assert failed(talk, AGAIN)


def test_only_failed_commands_are_hooked(machine):
    machine.run("install", "claude")
    hooks = json.loads((machine.home / ".claude/settings.json").read_text())["hooks"]
    assert {name: groups[0]["matcher"] for name, groups in hooks.items() if "Tool" in name} == {
        "PostToolUseFailure": "Bash"
    }
