"""A scripted stand-in for a coding agent: a prompt, a few canned answers, and no memory of its own.

    cmem start -- python3 examples/standin.py

All that it knows of earlier sessions is the brief, which cmem leaves in the file that CMEM_CONTEXT_FILE names.
"""

import os
from pathlib import Path

ANSWERS = {
    "prices": "We decided to store prices as integer cents, because floats lose money when a cart is summed.",
    "redis": "I tried Redis for the cart and it did not work: the host has no spare memory. The cart stays in SQLite.",
    "today": "Checkout passes its tests. Next step: add refunds to the payment service.",
}


def answer(question: str, brief: str) -> str:
    if "left off" in question.lower():
        return f"The brief says:\n{brief.strip()}" if brief.strip() else "I have no idea: this is all new to me."
    return next((text for word, text in ANSWERS.items() if word in question.lower()), "My script ends before that.")


def main() -> None:
    path = os.environ.get("CMEM_CONTEXT_FILE")
    brief = Path(path).read_text(encoding="utf-8") if path else ""
    print("stand-in agent; Ctrl-D quits")
    while True:
        try:
            question = input("you> ")
        except (EOFError, KeyboardInterrupt):
            print()
            return
        if question.strip():
            print(answer(question, brief))


if __name__ == "__main__":
    main()
