"""The token estimate over real counts: above 1, it errs high.

    python benchmarks/tokens.py CHATS [TOKENIZER.json ...]

CHATS is a folder of chat JSON Lines with a NAME.gold.json that gives each file's language. GPT-2's tokenizer is
downloaded; o200k_base and cl100k_base are used if `bpe-openai` is installed.
"""

import json
import re
import sys
from collections import defaultdict
from pathlib import Path

from tokenizers import Tokenizer

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from cmem.brief.layout import compose  # noqa: E402
from cmem.tokens import estimate  # noqa: E402
from tests.distil.chats import material, read_chat  # noqa: E402


def counters(files):
    tokenizers = {"gpt2": Tokenizer.from_pretrained("openai-community/gpt2")}
    tokenizers |= {Path(file).parent.name: Tokenizer.from_file(file) for file in files}
    try:
        import bpe_openai
    except ImportError:
        pass
    else:
        tokenizers |= {name: bpe_openai.get_encoding(name) for name in ("o200k_base", "cl100k_base")}
    return tokenizers


def samples(folder):
    texts = defaultdict(list)
    for gold in sorted(folder.glob("*.gold.json")):
        language = json.loads(gold.read_text("utf-8"))["language"]
        sessions = read_chat(gold.with_name(gold.name.replace(".gold.json", ".jsonl")))
        for text in (f"{turn.prompt}\n{turn.reply}" for turns in sessions for turn in turns):
            texts[f"prose, {language}"].append(re.sub(r"(?s)```.*?```", "", text))
            texts["code and logs"] += re.findall(r"(?s)```.*?```", text)
        texts[f"brief, {language}"].append(compose(material(*sessions), 1000, sessions[-1][-1].time).text)
    texts["Python source"] = [path.read_text("utf-8") for path in sorted(ROOT.glob("cmem/store/*.py"))]
    return texts


def main():
    tokenizers = counters(sys.argv[2:])
    print("| Text |", " | ".join(tokenizers), "|")
    for name, texts in sorted(samples(Path(sys.argv[1])).items()):
        counts = [sum(len(tokenizer.encode(text)) for text in texts) for tokenizer in tokenizers.values()]
        print(f"| {name} |", " | ".join(f"{sum(map(estimate, texts)) / count:.2f}" for count in counts), "|")


if __name__ == "__main__":
    main()
