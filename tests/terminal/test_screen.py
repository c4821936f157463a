"""What a screen and a keyboard add up to, event by event."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cmem.terminal.dialogue import Dialogue

PAUSE = None


class Keys(str):
    """What is typed, as against what is shown."""


def turns(*events, size=(8, 40), end=True):
    drafts = {}
    dialogue = Dialogue(lambda draft: drafts.update({draft.origin: (draft.prompt, draft.reply)}))
    dialogue.resized(*size)
    for event in events:
        if event is PAUSE:
            dialogue.pause()
        elif isinstance(event, tuple):
            dialogue.resized(*event)
        elif isinstance(event, Keys):
            dialogue.typed(event.encode(), 1.0)
        else:
            dialogue.shown(event if isinstance(event, bytes) else event.replace("\n", "\r\n").encode())
    if end:
        dialogue.end()
    return list(drafts.values())


def enter(text):
    """A person types, sees the echo, and presses Enter."""
    return Keys(text), text, Keys("\r"), "\n"


def frame(log, field=""):
    """A full-screen chat, cleared and drawn anew."""
    return "\x1b[2J\x1b[Hchat 1.0\n" + "\n".join(log[-5:]) + f"\x1b[7;1H{'─' * 30}\x1b[8;1H> {field}"


def test_a_turn_is_an_entry_and_what_follows_it():
    events = "banner\n> ", *enter("one"), "same\n> ", *enter("one"), "same\n\nsame\n> ", *enter(""), "> "
    assert turns(*events) == [("one", "same"), ("one", "same\n\nsame")]


def test_a_turn_is_delivered_when_output_pauses_and_again_if_it_goes_on():
    begun = "> ", *enter("go"), "part one\n", PAUSE
    assert turns(*begun, end=False) == [("go", "part one")]
    assert turns(*begun, "part two\n> ", PAUSE, end=False) == [("go", "part one\npart two")]


def test_a_program_that_never_stops_is_not_stored_at_every_line():
    drafts = []
    dialogue = Dialogue(drafts.append)
    dialogue.typed(b"tail\r", 1.0)
    for line in [b"tail", *(b"tick %d" % number for number in range(100))]:
        dialogue.shown(line + b"\r\n")
        dialogue.pause()
    dialogue.end()
    assert len(drafts) < 15
    assert drafts[-1].reply.endswith("tick 99")


def test_an_edited_line_is_read_from_the_screen():
    events = "> ", Keys("wrld\x1b[D\x1b[D\x1b[Do\r"), "wrld\b\b\b\x1b[1@o\n", "hi\n> ", Keys("\x1b[A\r"), "world\nho\n"
    assert turns(*events) == [("world", "hi"), ("world", "ho")]


def test_a_suggestion_and_a_right_prompt_are_not_part_of_the_entry():
    events = "> \x1b[30G12:00\x1b[3G", Keys("git"), "git status\x1b[7D", Keys("\r"), "\x1b[K\nusage\n"
    assert turns(*events) == [("git", "usage")]


def test_a_preview_below_the_entry_is_no_reply():
    events = "> ", *enter("x"), "1\n> ", Keys("1+1"), "1+1\n2\x1b[6G\x1b[A", PAUSE, Keys("\r")
    assert turns(*events, "\x1b[B\x1b[2K\x1b[A\n2\n> ") == [("x", "1"), ("1+1", "2")]


def test_lines_typed_ahead_get_their_own_replies():
    assert turns(Keys("a\rb\r"), "> a\n1\n> b\n2\n> ") == [("a", "1"), ("b", "2")]


def test_an_abandoned_line_is_no_turn():
    assert turns("> ", Keys("never"), "never", Keys("\x03"), "\r\x1b[K> ", *enter("now"), "ok\n") == [("now", "ok")]


def test_the_terminals_own_reports_are_not_typing():
    assert turns(Keys("\x1b[3;1R\x1b[?62c\x1b[I"), "> ", Keys("\r"), "\n> ", *enter("a"), "b\n") == [("a", "b")]


@pytest.mark.parametrize("echo", ["", "*******", "\x1b[8mhunter2\x1b[28m", "\x1b[38;5;8;8mhunter2\x1b[m"])
@pytest.mark.parametrize("slowly", [True, False])
def test_input_that_was_not_displayed_is_not_kept(echo, slowly):
    secret = (Keys("hunter2"), echo, PAUSE, Keys("\r")) if slowly else (Keys("hunter2\r"), echo)
    found = turns("> ", *enter("login"), "Password: ", *secret, "\nwelcome\n> ", *enter("ls"), "files\n")
    assert [prompt for prompt, _ in found] == ["login", "ls"]
    assert "welcome" in found[0][1]
    assert "hunter2" not in str(found)


def test_a_password_is_not_given_away_by_the_same_word_on_the_screen():
    assert turns("Password for admin: ", Keys("admin\r"), "\nuser: admin\n", PAUSE) == []


def test_long_and_wide_lines_are_whole_again():
    text = "x" + "汉字" * 30 + " cafe\u0301 👩\u200d💻 ✔\ufe0f done"
    assert turns("> ", *enter(text), text + "\n> ") == [(text, text)]


def test_scrollback_is_kept_and_a_flood_keeps_its_ends():
    def lines(count):
        return "".join(f"line {number}\n" for number in range(count))

    assert turns("> ", *enter("a"), lines(300), "> ") == [("a", lines(300).strip())]
    [(_, reply)] = turns("> ", *enter("a"), lines(3000), "> ")
    assert reply.startswith(lines(100)) and reply.endswith("line 2999") and "[…]" in reply


def test_resizing_loses_and_repeats_nothing():
    reply = "\n".join(f"{number} " + "wide " * 9 + "end" for number in range(3))
    events = "> ", *enter("a"), reply + "\n> ", (3, 12), PAUSE, (20, 90), *enter("b"), "c\n> "
    assert turns(*events) == [("a", reply), ("b", "c")]


def test_a_spinner_leaves_no_trace_and_clearing_loses_nothing():
    events = "> ", *enter("a"), "| busy\n", PAUSE, "\x1b[A/ busy\n", PAUSE, "\x1b[A\x1b[Kdone\n> ", "\x1b[H\x1b[2J> "
    assert turns(*events, *enter("b"), "done\n") == [("a", "done"), ("b", "done")]


@pytest.mark.parametrize("slowly", [True, False])
def test_a_full_screen_chat(slowly):
    log, events, expected = [], ["\x1b[?1049h", frame([]), PAUSE], []
    for question, answer in [("hi", ["ok"]), ("more", [f"point {n}" for n in range(9)]), ("again", ["ok"])]:
        events += [Keys(question), frame(log, question), Keys("\r")] if slowly else [Keys(question + "\r")]
        for line in [f"you: {question}", *answer]:
            log.append(line)
            events.append(frame(log))
        events.append(PAUSE)
        expected.append((question, "\n".join(answer)))
    assert turns(*events, "\x1b[?1049l") == expected


def test_a_chat_that_redraws_a_box_below_its_log():
    def box(field=""):
        return f"╭{'─' * 20}╮\n│ > {field:17}│\n╰{'─' * 20}╯\n"

    wipe = "\x1b[3A\x1b[J"
    events = box(), PAUSE, Keys("why"), wipe + box("why"), PAUSE, Keys("\r"), wipe + "> why\nbecause\n" + box(), PAUSE
    again = Keys("how"), wipe + box("how"), PAUSE, Keys("\r"), wipe + "> how\nlike so\n" + box(), PAUSE
    assert turns(*events, *again, size=(20, 40)) == [("why", "because"), ("how", "like so")]


NOISY = (
    "\x1b]0;title\x07\x1b]8;;file:///x\x1b\\li\x1b[38:2:1:2:3mn\x1b[>1u\x1b[<uk\x1b]8;;\x1b\\\x1bP+q544e\x1b\\"
    "\x1b[2 q\x1b[?4m\x1b[1;2;3;4A\x1b[?2026$p 你好 -\x1b[3b\r\n"
).encode()


@given(st.lists(st.integers(0, len(NOISY)), max_size=8))
def test_sequences_leave_no_litter_wherever_reads_split_them(cuts):
    edges = [0, *sorted(cuts), len(NOISY)]
    pieces = [NOISY[start:stop] for start, stop in pairwise(edges)]
    assert turns("> ", *enter("a"), *pieces) == [("a", "link 你好 ----")]


PIECES = st.sampled_from([*"\x1b\r\n\b\t\x07\x7f;?019ABDHJKLMPSTX@bhlmrsuc[]x 汉²\u0301", "\x1b[", "\x1b[?1049", "> "])
TEXT = st.lists(PIECES, max_size=25).map("".join)


@given(st.lists(TEXT | TEXT.map(Keys) | st.binary() | st.none() | st.tuples(st.integers(0, 9), st.integers(0, 9))))
def test_after_any_noise_recording_goes_on(events):
    calm = "\x18\x07\x18\x1bc", (8, 40), Keys("~\x1b[201~\x03"), "$ ", PAUSE, PAUSE
    assert turns(*events, *calm, *enter("question"), "answer\n")[-1] == ("question", "answer")
