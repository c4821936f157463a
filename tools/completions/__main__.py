from cmem.cli.shell import shipped
from tools.completions import scripts

for name, text in scripts().items():
    (shipped("completions") / name).write_text(text, encoding="utf-8")
