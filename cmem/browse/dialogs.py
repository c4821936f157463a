"""The questions asked before a change that cannot be undone, and the list of keys."""

from typing import ClassVar

from rich.table import Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from cmem.browse import frame, keys
from cmem.browse.prose import plain
from cmem.browse.widgets import Box
from cmem.text import one_line


class Confirm(ModalScreen[bool]):
    """Only `y` agrees."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y,Y", "dismiss(True)"),
        Binding("n,N,q,escape,enter", "dismiss(False)"),
    ]

    def __init__(self, question: str, subject: str, consequence: str) -> None:
        super().__init__()
        self._parts = plain(question, "bold"), plain(subject), plain(consequence, "dim")

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog"):
            yield Static(Text("\n\n").join([*self._parts, frame.hints(("y", "yes"), ("n", "no"))]))


class Wording(ModalScreen[str]):
    """Lets the user reword a rule. Gives the wording, or nothing if they cancel."""

    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss('')")]

    def __init__(self, rule: str, file: str) -> None:
        super().__init__()
        self._rule, self._file = one_line(rule), file

    def compose(self) -> ComposeResult:
        with VerticalScroll(classes="dialog"):
            yield Static(plain(f"Add this rule to {self._file}?\n", "bold"))
            yield Box(self._rule)
            yield Static(Text("\n") + frame.hints(("Enter", "add"), ("Esc", "cancel"), ("type", "to reword")))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(one_line(event.value))


class Keys(ModalScreen[None]):
    AUTO_FOCUS = ".dialog"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,enter,question_mark", "dismiss")]

    def compose(self) -> ComposeResult:
        table = Table.grid(padding=(0, 2))
        for key, what in keys.ALL:
            table.add_row(Text(key, "bold cyan"), Text(what))
        with VerticalScroll(classes="dialog"):
            yield Static(table)
