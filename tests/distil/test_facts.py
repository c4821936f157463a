"""What one turn gives, and what it must not."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem import quotations
from cmem.catalog.topics import topic
from cmem.distil import facts, titles
from cmem.model import AGENT, DONE, FACT_KINDS, TURN_TYPES, Action, Card, Signal
from tests.distil.chats import facts_of, session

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


@pytest.mark.parametrize(
    ("prompt", "reply", "word"),
    [
        ("the job never finishes", "The root cause is that the loop waits for a signal that nobody sends.", "signal"),
        ("o login falha às vezes", "A causa é que o relógio do servidor adianta e o token vence antes.", "relógio"),
        ("导出的金额不对", "根本原因是浮点数累加有误差，导致最后少一分钱。", "浮点数"),
    ],
)
def test_a_cause_is_a_finding(prompt, reply, word):
    assert [kind for kind, text in shown((prompt, reply)) if word in text] == ["finding"]


@pytest.mark.parametrize(
    ("prompt", "reply"),
    [
        ("don't tag the release yet", "OK, no tag for now."),
        ("don't clear the cache, I'm measuring something", "Understood, I won't clear it."),
        ("não publica ainda", "Certo, não publico."),
        ("先别发版", "好的，先不发。"),
    ],
)
def test_a_wish_for_the_moment_is_no_fact(prompt, reply):
    assert shown((prompt, reply)) == []


@pytest.mark.parametrize("actions", [(), (Action("read", "a.py"), Action("change", "a.py")) * 8])
@pytest.mark.parametrize(
    "prompt", ["Never add a dependency without asking me.", "Nunca suba direto na main.", "以后不要在循环里查数据库。"]
)
def test_a_standing_wish_is_a_preference_in_a_chat_and_in_the_middle_of_work(prompt, actions):
    assert shown((prompt, "OK.", actions)) == [("preference", prompt)]


@pytest.mark.parametrize(
    ("proposal", "yes", "no"),
    [
        ("Should I move the thumbnails to Cloudinary, so that pages stop waiting for them?", "sure", "no"),
        ("Quer que eu passe as miniaturas para o Cloudinary?", "pode", "não"),
        ("要不要把缩略图改成用 Cloudinary？", "可以", "不用"),
    ],
)
def test_a_proposal_is_a_decision_of_the_turn_that_accepts_it(proposal, yes, no):
    turns = session(("?", proposal), (yes, "OK."))
    found = [(fact.kind, fact.text, fact.turn) for fact in facts_of(turns) if fact.kind != DONE]
    assert found == [("decision", proposal, turns[1].id)]
    assert shown(("?", proposal), (no, "OK.")) == []


def test_yes_to_a_chore_is_no_decision():
    assert shown(("tidy up", "The suite is green. Shall I commit it?"), ("yes", "Committed.")) == []


def said_in(turn):
    return [(fact.kind, fact.text) for fact in facts.extract(turn, []) if fact.kind != DONE]


@pytest.mark.parametrize(
    "choice",
    [
        "We will use Meilisearch for product search because it tolerates typos.",
        "Vamos usar o Meilisearch para a busca, porque tolera erros de digitação.",
        "我们决定商品搜索用 Meilisearch，因为它能容错。",
    ],
)
def test_only_an_approved_plan_gives_a_decision(choice):
    plan = f"# Search\n\n{choice}"

    def judged(verdict):
        return session(("plan it", plan), signals=(Signal("plan", plan, verdict),))[0]

    assert said_in(judged("approved")) == [("decision", choice)]
    assert said_in(judged("refused")) == said_in(judged("")) == []
    assert said_in(session((plan, "OK."), speaker=AGENT)[0]) == [("decision", choice)]


def test_the_agents_plan_is_no_preference_but_the_users_feedback_on_it_is():
    typed = "From now on, never edit the lock file by hand."
    prompt = f"# Upgrade\n\nAlways pin the versions in this repo.\n\n{typed}"
    [turn] = session((prompt, "OK."), speaker=AGENT, signals=(Signal("feedback", typed),))
    assert [text for kind, text in said_in(turn) if kind == "preference"] == [typed]


@pytest.mark.parametrize("question", ["Where should uploads live?", "Onde guardar os anexos?", "附件存在哪里？"])
def test_an_answer_is_a_decision_that_names_its_subject(question):
    [turn] = session(("go", f"{question} The user chose: MinIO"), signals=(Signal("answer", question, "MinIO"),))
    assert said_in(turn) == [("decision", f"{question} → MinIO")]


def test_a_block_that_a_tool_put_in_the_prompt_is_not_the_users_wish():
    assert shown(("<workspace>\nNever leave this folder.\n</workspace>\nhello", "Hello.")) == []


def test_a_fact_does_not_repeat_its_label():
    assert shown(("Next step: add refunds", "OK.")) == [("next", "add refunds")]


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
    assert sorted((fact.kind, fact.text) for fact in found if fact.kind != DONE) == [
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
        (("2", "Search is now fed by Debezium events."), "Subscribe to Debezium change events", "decision"),
        (("Hi! The invoice export crashes on empty months", "Fixed.", (EDIT,)), "The invoice export crashes", "bugfix"),
        (("add a dark theme toggle", "Added.", (EDIT,)), "add a dark theme toggle", "feature"),
        (("extract the parser into its own module", "Done.", (EDIT,)), "extract the parser", "refactor"),
        (("how does session expiry logic behave?", "A cron job clears them."), "how does session expiry", "discovery"),
        (("Implement the following plan:\n\n# Cache avatars\n\nSteps", "Done.", (EDIT,)), "Cache avatars", "feature"),
        (("hm", "Done.", (Action("command", "make", 2), EDIT, Action("command", "make", 0))), "hm", "bugfix"),
    ],
)
def test_titles_and_types(pair, title, kind):
    turns = session(("how?", OPTIONS), pair)
    found = titles.describe(turns[1], facts.extract(turns[1], turns[:1]))
    assert (found[0][: len(title)], found[1]) == (title, kind)


def test_the_topic_passes_over_chores():
    turns = session(
        ("run the tests", "They pass."), ("add CSV export to invoices", "Added.", (EDIT,)), ("commit", "OK")
    )
    cards = [Card(turn.id, turn.session, turn.number, turn.time, *titles.describe(turn), 0) for turn in turns]
    assert topic(cards, facts_of(turns)) == "add CSV export to invoices"
    assert topic([], []) == ""


def test_the_topic_of_a_long_session_is_its_two_best_turns_and_the_earlier_wins_a_tie():
    turns = [("commit", "feature")] * 50 + [("fix the invoice rounding error message", "bugfix")] * 50
    turns += [(f"add CSV export to {name} page", "feature") for name in ("invoices", "orders", "refunds")]
    cards = [Card(f"t{number}", "s", number, 0, *turn, 0) for number, turn in enumerate(turns, 1)]
    assert topic(cards, []) == "add CSV export to invoices page; add CSV export to orders page"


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
        assert quotations.width(fact.text) <= quotations.WIDEST
    for turn in turns:
        title, kind = titles.describe(turn)
        assert title
        assert "\n" not in title
        assert kind in TURN_TYPES


def test_the_end_of_a_huge_message_is_read():
    assert (
        shown(("go", "Filler words here. " * 60_000 + "We decided to shard invoices by merchant."))[0][0] == "decision"
    )
