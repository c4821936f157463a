"""How likely a turn, or a sentence of it, is to matter later: two logistic models over plain features.

No feature is a gate, so wording that no cue knows still scores by its structure. tests/distil/fit.py makes the weights.
"""

from collections.abc import Iterable, Mapping, Sequence
from math import exp

from cmem.distil import weights
from cmem.distil.choices import Choice
from cmem.distil.exchange import Exchange
from cmem.distil.prose import Sentence, figures_of, size, terms_of, width


def _cues(names: str) -> frozenset[str]:
    return frozenset(names.split())


# The cues that count in each place. With all of them, the models learn accidents of the examples.
_STATED = _cues(
    """adopt all always ban because bug chore decided don't drop feature later leaving must not refactor resolved
    scold standing switch try was we weekday you"""
)
_ASKED = _cues("asks bug chore if muses request try we why")
_REPLIED = _cues(
    """advises blocked bug but can't changes chore did futile gone heeds if later not offers outside promises refactor
    regret removed resolved state still switch undone until waits was will would"""
)
_WORDED = _cues(
    """all always ban because blocked bug but can't chore decided futile harm i if later leaving must not outside
    removed request standing state switch undone until waits was weekday would you"""
)


def of_turn(exchange: Exchange, made: Choice | None) -> float:
    return _chance(_odds(weights.TURN, sorted(turn_features(exchange, made))))


def of_sentence(exchange: Exchange, sentence: Sentence, given: Sequence[Sentence]) -> float:
    """That it holds something of the turn's point, when the line already has the sentences `given`."""
    if sentence not in exchange.odds:
        exchange.odds[sentence] = _odds(weights.SENTENCE, sentence_features(exchange, sentence))
    return _chance(exchange.odds[sentence] + _odds(weights.SENTENCE, joining_features(exchange, sentence, given)))


def _odds(model: Mapping[str, float], features: Iterable[str]) -> float:
    """The order of `features` must be the same in every run: it decides the rounding, and so tips a tie."""
    return sum([model[feature] for feature in features if feature in model])


def _chance(odds: float) -> float:
    return 1 / (1 + exp(-odds))


def _steps(name: str, value: float, *steps: int) -> list[str]:
    return [f"{name}>={step}" for step in steps if value >= step]


def _true(**tests: object) -> list[str]:
    return [name for name, holds in tests.items() if holds]


def turn_features(exchange: Exchange, made: Choice | None) -> set[str]:
    said, opening = exchange.said[:8], exchange.answer[:4]
    stated = [each for each in said if each.states]
    figures = figures_of(stated)
    outcome = exchange.outcome
    at = exchange.answer.index(outcome) if outcome else 0
    return {
        "",
        *(f"states {cue}" for each in stated for cue in _STATED.intersection(each.cues)),
        *(f"asks {cue}" for each in said if not each.states for cue in _ASKED.intersection(each.cues)),
        *(f"reply {cue}" for each in opening for cue in _REPLIED.intersection(each.cues)),
        *_steps("stated", sum(width(each.text) for each in stated), 20, 50, 80, 110, 300),
        *_steps("clauses", sum(each.clauses for each in stated), 2, 3, 4),
        *_steps("prompt", len(exchange.turn.prompt), 400),
        *_true(
            wordy=exchange.wordy,
            refuses=exchange.refuses,
            terse=len(exchange.reply) <= 2 and not exchange.tells,
            worked=exchange.worked,
            pasted=exchange.heading or "```" in exchange.turn.prompt or exchange.turn.prompt.count("\n") > 3,
            ends_asking=said and not said[-1].states,
            ends_stating=len(said) > 1 and said[-1].states and said[-1].size >= 2,
            chooses=made,
            chooses_surely=made and made.sure,
            figure=figures,
            figure_echoed=figures and any(each.figures & figures for each in opening),
            echoed=not exchange.wordy and len(terms_of(stated) & exchange.answered) >= 2,
            name_echoed=not exchange.wordy and any(each.names & exchange.asked for each in opening),
            measured=not stated and not exchange.wordy and sum(len(each.figures) for each in opening) >= 2,
            impersonal=not stated and not any(each.has("i", "did", "we") for each in opening),
            held_up=any(each.has("outside") and each.has("waits", "until", "can't", "not") for each in opening),
            outcome=outcome,
            outcome_explained=at,
            outcome_settles=outcome and outcome.has("switch", "state"),
            remedy=exchange.remedy,
            outcome_names=outcome and (outcome.names - exchange.asked or outcome.figures),
            outcome_reasoned=outcome and outcome.has("because"),
            withdrawn=not exchange.wordy and exchange.agent("removed", "undone") and exchange.agent("harm", "futile"),
            explains=not stated and not outcome and not exchange.agent("i", "did", "outside", "can't"),
            bare_order=len(said) == 1 and stated and said[0].clauses == 1 and not made and not figures,
            lists=any(each.item for each in opening),
            after_question=exchange.previous and exchange.previous.enquires and not exchange.previous.worked,
        ),
    }


def _side(exchange: Exchange, sentence: Sentence) -> tuple[str, Sequence[Sentence], frozenset[str]]:
    """Who says it, its message, and the other side's terms. An answer is to a prompt that states little."""
    if sentence in exchange.said:
        return "user ", exchange.said, exchange.answered
    return "agent " if exchange.tells else "answer ", exchange.answer, exchange.asked


def sentence_features(exchange: Exchange, sentence: Sentence) -> list[str]:
    side, message, echo = _side(exchange, sentence)
    own, at = message is exchange.said, message.index(sentence)
    other = exchange.answer[:4] if own else exchange.said[:8]
    outcome = exchange.outcome
    settled = exchange.answer.index(outcome) if outcome else -1
    features = [
        "",
        *_steps("width", width(sentence.text), 30, 60, 110),
        *_steps("echo", size(sentence.terms & echo) + 0.4, 1, 2, 4),  # one Chinese pair reaches the first step
        *_steps("place", at, 1, 2, 3),
        *_true(
            last=at == len(message) - 1,
            question=not sentence.states,
            item=sentence.item,
            leans=sentence.opens("pronoun"),
            introduces=sentence.text[-1] in ":：",
            name=sentence.names,
            name_echoed=sentence.names & echo,
            new_name=not own and sentence.names - echo,
            figure=sentence.figures,
            figure_echoed=sentence.figures and any(each.figures & sentence.figures for each in other),
            outcome=sentence is outcome,
            outcome_explained=sentence is outcome and at,
            outcome_settles=sentence is outcome and sentence.has("switch", "changes", "now"),
            diagnosis=not own and at < settled,
            afterword=not own and 0 <= settled < at,
            complaint=own and settled > 0,
            overtaken=own and outcome and outcome.has("switch", "changes", "now"),
            path="/" in sentence.text,
            finding=exchange.agent("removed", "undone", "futile", "can't") or exchange.user("try"),
        ),
    ]
    says = "user says " if own else "agent says "
    cues = sorted(_WORDED.intersection(sentence.cues))
    return [side + feature for feature in features] + [says + cue for cue in cues]


def joining_features(exchange: Exchange, sentence: Sentence, given: Sequence[Sentence]) -> list[str]:
    """How a sentence stands to those that the line already has."""
    if not given:
        return []
    side, message, echo = _side(exchange, sentence)
    known = terms_of(given)
    neighbours = [message.index(each) - message.index(sentence) for each in given if each in message]
    features = _true(
        second=True,
        other_side=not neighbours,
        precedes=1 in neighbours,
        follows=-1 in neighbours,
        related=sentence.terms & known,
        adds_subject=(sentence.terms & echo) - known,
    )
    return [side + feature for feature in features]
