"""A turn's title and type."""

from cmem.distil import choices
from cmem.distil.exchange import Exchange
from cmem.distil.prose import Sentence, plain, shorten
from cmem.model import Turn
from cmem.text import one_line

_WIDEST = 100


def describe(turn: Turn) -> tuple[str, str]:
    exchange = Exchange(turn)
    kind = _type(exchange)
    return shorten(plain(one_line(_title(exchange, kind))), _WIDEST).rstrip(".。") or "(empty)", kind


def _title(exchange: Exchange, kind: str) -> str:
    """What was asked, or what came of it where the prompt says too little."""
    if exchange.heading:
        return exchange.heading
    lead = exchange.lead
    asks = [each for each in exchange.said[:4] if each.size >= 3 and not each.opens("assent", "pronoun")]
    outcome = lead and lead.size >= 3 and not lead.opens("pronoun")
    answers = choices.picked(exchange.turn.prompt) or (exchange.said and exchange.said[0].has("assent"))
    if lead and outcome and (not asks or answers or (kind == "decision" and lead.terms & exchange.asked)):
        return lead.text
    if asks:
        return asks[0].text
    said = " ".join(each.text for each in exchange.said[:3])
    return said or (lead.text if lead else exchange.turn.prompt.strip()[:400] or exchange.turn.reply.strip()[:400])


def _type(exchange: Exchange) -> str:
    lead = exchange.lead
    if _decides(exchange, lead):
        return "decision"
    # A pasted plan says in its heading what kind of work it is.
    asking = Exchange(exchange.turn._replace(prompt=exchange.heading, reply="")) if exchange.heading else exchange
    if not exchange.worked and not (lead and lead.has("state") and not exchange.enquires):
        return "change" if exchange.user("chore") and not exchange.enquires else "discovery"
    if asking.user("refactor"):
        return "refactor"
    if asking.user("bug") or _mended(exchange.turn):
        return "bugfix"
    if exchange.user("chore"):
        return "change"
    if exchange.enquires and not exchange.changed:
        return "discovery"
    return "feature" if exchange.user("feature") or (lead and lead.has("feature")) else "change"


def _decides(exchange: Exchange, lead: Sentence | None) -> bool:
    stated = any(each.has("decided", "standing") and each.asserts for each in exchange.said)
    ordered = exchange.user("switch", "adopt", "assent") and not exchange.enquires
    if stated or (lead and (lead.has("decided") or (ordered and lead.has("state", "switch")))):
        return True
    return bool(choices.picked(exchange.turn.prompt)) and not exchange.user("bug")


def _mended(turn: Turn) -> bool:
    """Whether a command that failed before any change passes in the end."""
    first = next((at for at, action in enumerate(turn.actions) if action.kind == "change"), 0)
    failed = {action.target for action in turn.actions[:first] if action.kind == "command" and action.status}
    return any(action.target in failed and action.status == 0 for action in turn.actions[first:])
