"""What one turn gives, and what it must not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.distil import facts, prose, titles, topic
from cmem.model import DONE, FACT_KINDS, TURN_TYPES, Action, Card
from tests.distil.chats import FAINT, facts_of, session

OPTIONS = "Two ways:\n\n1. Poll the ledger table every second.\n2. Subscribe to Debezium change events.\n\nWhich one?"


def shown(*pairs):
    return [(fact.kind, fact.text) for fact in facts_of(session(*pairs)) if fact.kind != DONE]


@pytest.mark.parametrize(
    ("kind", "word", "prompt", "reply"),
    [
        ("decision", "Postgres", "We'll use Postgres for the queue.", "OK."),
        ("decision", "Postgres", "Let's go with Postgres.", "Sounds good."),
        ("decision", "ULID", "Decision: ids are ULIDs, since they sort by time.", ""),
        ("decision", "Argon2", "hash the passwords", "I went with Argon2id because bcrypt truncates at 72 bytes."),
        ("decision", "Stripe", "Vamos usar o Stripe para as cobranças.", "Certo."),
        ("decision", "Redis", "我们决定用 Redis 做会话存储。", "好的。"),
        ("preference", "tabs", "Never use tabs in this repo.", "OK."),
        ("preference", "pnpm", "Always use pnpm, not npm.", "Got it."),
        ("preference", "pytest", "I prefer pytest over unittest.", "Noted."),
        ("preference", "main", "No, don't push to main. Open a branch.", "Sorry, I'll open a branch from now on."),
        ("preference", "console.log", "Nunca deixe console.log no código.", "Certo."),
        ("preference", "中文", "以后提交信息都用中文。", "好。"),
        ("rejected", "Memcached", "We tried Memcached and it didn't work, the values are too large.", "OK."),
        ("rejected", "gzip", "speed up the feed", "I tried gzip level 9 but it didn't help, so I reverted it."),
        ("rejected", "Memcached", "Tentamos o Memcached e não funcionou, os valores são grandes.", "Certo."),
        ("rejected", "Memcached", "试过 Memcached，行不通，值太大了。", "好。"),
        ("blocker", "API key", "We're blocked on the vendor's API key.", "OK."),
        ("blocker", "DNS", "deploy it", "I can't deploy until the infra team creates the DNS record."),
        ("blocker", "DNS", "publica", "Não consigo publicar até a equipe de infra criar o registro DNS."),
        ("blocker", "DNS", "发布吧", "发不了，要等运维把 DNS 记录加上。"),
        ("next", "refund", "Next step: add the refund endpoint.", "OK."),
        ("next", "refund", "TODO: add the refund endpoint", ""),
        ("next", "refund", "Next, we need to add the refund endpoint.", "Noted."),
        ("next", "refund", "where are we?", "Charges work. The next step is the refund endpoint."),
        ("next", "estorno", "Amanhã fazemos o endpoint de estorno.", "Combinado."),
        ("next", "退款", "下一步做退款接口。", "好。"),
    ],
)
def test_a_plain_statement_is_one_fact_of_its_kind(kind, word, prompt, reply):
    assert [found for found, text in shown((prompt, reply)) if word in text] == [kind]


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("commit and push", "Committed as 4be1a9c and pushed."),
        ("What if we switched to Kafka one day?", "We would use Kafka for the audit stream. It would take months."),
        ("Should we use Kafka?", "I'd recommend Kafka only if you need replay. Do you?"),
        ("Remind me where we stopped", "Here it is:\n- Decided: We chose Redis for the queue. [tp18qgrf 2027-01-02]"),
        ("go on", "KeyboardInterrupt"),
        ("never mind", "OK."),
        ("look at this\n```\n# never use tabs. We decided on Go. TODO: fix\n```", "It is a comment."),
        ("ERROR 12:00:01 worker is blocked on lock; never retry\n  at run (job.js:4)", "The log shows a lock."),
        ("# Deploy skill\n\nAlways run the checks. Never skip a step.\n\n## Next steps\n- Publish the image", "Ready."),
        ("the demo is tomorrow and the chart is broken", "I fixed the axis, which was drawn twice."),
        ("Tried it, no good.", "Sorry to hear that."),
        ("yes", "Done."),
    ],
)
def test_chores_musings_code_logs_and_pasted_documents_are_no_facts(prompt, reply):
    assert shown((prompt, reply)) == []


def test_a_mended_bug_is_at_most_a_faint_remark():
    turns = session(("the job never finishes", "The loop waited for a signal that nobody sent. I added a timeout."))
    assert [fact for fact in facts_of(turns) if fact.kind != DONE and fact.weight >= FAINT] == []


def test_a_fact_does_not_repeat_its_label():
    assert shown(("Next step: add refunds", "OK.")) == [("next", "add refunds")]


@pytest.mark.parametrize(
    ("offer", "answer"),
    [
        ("I could poll the ledger, or subscribe to Debezium events.", "the latter"),
        ("Posso consultar o ledger a cada segundo, ou assinar os eventos do Debezium.", "o segundo"),
        ("可以每秒轮询 ledger 表，也可以订阅 Debezium 的事件。", "肯定后者啊"),
    ],
)
def test_an_alternative_within_a_sentence_can_be_picked(offer, answer):
    [text] = [text for _, text in shown(("how?", offer), (answer, "Done.")) if "ledger" not in text]
    assert "Debezium" in text


def test_that_is_put_off_means_the_proposal():
    proposal = ("is the data safe?", "Nothing is copied. A nightly dump to S3 would cover it.")
    [text] = [text for kind, text in shown(proposal, ("do that tomorrow", "OK.")) if kind == "next"]
    assert "nightly dump to S3" in text


@pytest.mark.parametrize("answer", ["2", "2.", "option 2", "the second one", "let's do 2", "#2 please", "a 2", "选 2"])
def test_a_number_stands_for_its_option(answer):
    [(kind, text)] = shown(("how do we keep search fresh?", OPTIONS), (answer, "Done."))
    assert kind == "decision"
    assert "Debezium" in text
    assert "Poll" not in text


@pytest.mark.parametrize("answer", ["no, neither", "2 tests are failing", "what does 2 cost?"])
def test_an_option_that_is_not_taken_is_no_decision(answer):
    assert shown(("how do we keep search fresh?", OPTIONS), (answer, "OK.")) == []


def test_the_agents_own_summary_gives_facts():
    summary = (
        "Summary:\n1. Primary Request and Intent:\n   The user chose Paddle over Stripe because it handles VAT.\n\n"
        "6. All user messages:\n   - We decided on the purple logo today\n\n"
        "7. Pending Tasks:\n   - Verify webhook signatures\n   - Add the invoice download page\n"
    )
    found = facts.extract(session(("go on", "OK."))[0], [], summary)
    assert sorted((fact.kind, fact.text) for fact in found) == [
        ("decision", "The user chose Paddle over Stripe because it handles VAT."),
        ("next", "Add the invoice download page"),
        ("next", "Verify webhook signatures"),
    ]


def test_a_fact_names_its_files():
    actions = (Action("change", "app/money.py"),)
    [fact, *_] = facts_of(session(("We decided that money.py owns rounding, as on Node.js (v1.2).", "OK.", actions)))
    assert fact.files == ("app/money.py",)


EDIT = Action("change", "app.py")


@pytest.mark.parametrize(
    ("pair", "title", "kind"),
    [
        (("2", "Search is now fed by Debezium events."), "Search is now fed by Debezium events", "decision"),
        (("Hi! The invoice export crashes on empty months", "Fixed.", (EDIT,)), "The invoice export crashes", "bugfix"),
        (("add a dark theme toggle", "Added.", (EDIT,)), "add a dark theme toggle", "feature"),
        (("extract the parser into its own module", "Done.", (EDIT,)), "extract the parser", "refactor"),
        (("how does session expiry logic behave?", "A cron job clears them."), "how does session expiry", "discovery"),
        (("Implement the following plan:\n\n# Cache avatars\n\nSteps", "Done.", (EDIT,)), "Cache avatars", "feature"),
        (("hm", "Done.", (Action("command", "make", 2), EDIT, Action("command", "make", 0))), "hm", "bugfix"),
    ],
)
def test_titles_and_types(pair, title, kind):
    found = titles.describe(session(pair)[0])
    assert (found[0][: len(title)], found[1]) == (title, kind)


def test_the_topic_passes_over_chores():
    turns = session(
        ("run the tests", "They pass."), ("add CSV export to invoices", "Added.", (EDIT,)), ("commit", "OK")
    )
    cards = [Card(turn.id, turn.session, turn.number, turn.time, *titles.describe(turn), 0) for turn in turns]
    assert topic.topic(cards, facts_of(turns)) == "add CSV export to invoices"
    assert topic.topic([], []) == ""


def test_the_topic_of_a_long_session_is_its_two_best_turns_and_the_earlier_wins_a_tie():
    turns = [("commit", "feature")] * 50 + [("fix the invoice rounding error message", "bugfix")] * 50
    turns += [(f"add CSV export to {name} page", "feature") for name in ("invoices", "orders", "refunds")]
    cards = [Card(f"t{number}", "s", number, 0, *turn, 0) for number, turn in enumerate(turns, 1)]
    assert topic.topic(cards, []) == "add CSV export to invoices page; add CSV export to orders page"


CUES = ["we decided ", "never ", "tomorrow ", "blocked on ", "I reverted ", "try ", "yes ", ", then ", "明天", "卡在"]
MARKUP = ["\n1. ", "\n# ", "\n## Next steps\n", "- ", "Option A: ", "```", "`", '"', "**"]
PIECES = [*CUES, *MARKUP, "Redis ", "2", ". ", "?", ":", "\n", "。"]
MESSAGES = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)


@given(st.lists(st.tuples(MESSAGES, MESSAGES), min_size=1, max_size=8), MESSAGES)
def test_any_text_gives_well_formed_facts_and_a_title(pairs, summary):
    turns = session(*pairs)
    for fact in [*facts_of(turns), *facts.extract(turns[-1], turns[:-1], summary)]:
        assert fact.kind == DONE or (fact.kind in FACT_KINDS and fact.text)
        assert "\n" not in fact.text
        assert prose.width(fact.text) <= prose.WIDEST
    for turn in turns:
        title, kind = titles.describe(turn)
        assert title
        assert "\n" not in title
        assert kind in TURN_TYPES


def test_the_end_of_a_huge_message_is_read():
    assert (
        shown(("go", "Filler words here. " * 60_000 + "We decided to shard invoices by merchant."))[0][0] == "decision"
    )
