"""shell/ and completions/, in the real shells."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT
from tests.terminal.terminals import spawn

COMMANDS = {"bash": ["bash", "--norc"], "zsh": ["zsh", "-f"], "fish": ["fish", "--no-config"]}


class Shell:
    def __init__(self, name, machine):
        self.name = name
        self.fish = name == "fish"
        self.status = "$status" if self.fish else "$?"
        self.bin = machine.root / "bin"
        self.bin.mkdir()
        self.env = {**machine.env, "PATH": f"{self.bin}:{machine.env['PATH']}"}
        self.program("agent", 'printf "[%s]" "${CMEM_RUN:+wrapped}" "$@"; echo; exit 7')

    def program(self, name, body, interpreter="/bin/sh"):
        (self.bin / name).write_text(f"#!{interpreter}\n{body}\n")
        (self.bin / name).chmod(0o755)

    def init(self, options="", cmem="cmem"):
        command = f"{cmem} init {self.name} {options}"
        return f"{command} | source" if self.fish else f'eval "$({command})"'

    def source(self, wrap):
        setting = f"set CMEM_WRAP {wrap}" if self.fish else f"CMEM_WRAP='{wrap}'"
        return f"{setting}; source '{ROOT}/shell/cmem.{self.name}'"

    def run(self, *lines):
        strict = {"bash": "set -u; shopt -s expand_aliases", "zsh": "set -u", "fish": ""}[self.name]
        script = self.bin / "script"
        script.write_text("\n".join([strict, *lines, ""]))
        return subprocess.run([*COMMANDS[self.name], script], env=self.env, input="", capture_output=True, text=True)


@pytest.fixture(params=COMMANDS)
def shell(request, machine):
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return Shell(request.param, machine)


def test_the_functions_pass_their_arguments_on_and_ignore_aliases(shell):
    shell.program("cmem", 'printf "[%s]" "$@"; echo; exit 3')
    calls = "cmem-start -p 'a b'", "cmem-stop", "cmem-search '*' ''", "cmem-private agent", f"echo {shell.status}"
    done = shell.run("alias cmem=false", shell.source(""), *calls)
    assert done.stdout == "[start][-p][a b]\n[stop]\n[search][*][]\n[start][--no-record][agent]\n3\n"
    assert done.stderr == ""


def test_nothing_is_wrapped_unless_asked(shell):
    done = shell.run(shell.init(), "agent", "printenv CMEM_SHELL")
    assert (done.stdout, done.stderr) == ("[]\n\n", "")


def test_a_wrapped_agent_keeps_its_arguments_and_status_however_often_it_is_set_up(shell):
    setup = shell.init("--wrap agent --wrap codex")
    done = shell.run(setup, setup, "agent --help 'a b'", f"echo {shell.status}", "printenv CMEM_SHELL")
    assert done.stdout == "[wrapped][--help][a b]\n7\nagent,codex\n"


def test_sourcing_the_file_wraps_what_the_variable_names(shell):
    done = shell.run(shell.source("agent codex,gemini"), "agent", "command agent", "printenv CMEM_SHELL")
    assert done.stdout == "[wrapped]\n[]\nagent,codex,gemini\n"


@pytest.mark.parametrize("target", ["agent", "{bin}/agent"])
def test_an_alias_of_the_users_still_applies(shell, target):
    alias = f"alias agent='{target.format(bin=shell.bin)} --fast'"
    done = shell.run(alias, shell.source("agent"), shell.source("agent"), "agent go")
    assert done.stdout == "[wrapped][--fast][go]\n"


def test_a_function_of_the_users_is_left_alone(shell):
    function = "function agent; echo mine; end" if shell.fish else "agent() { echo mine; }"
    done = shell.run(function, shell.source("agent"), "agent", "printenv CMEM_SHELL")
    assert done.stdout == "mine\n\n"
    assert "cmem start -- agent" in done.stderr


@pytest.mark.parametrize("broken", [False, True])
def test_without_cmem_the_agent_still_runs(shell, broken):
    (shell.bin / shell.name).symlink_to(shutil.which(shell.name))
    shell.env["PATH"] = str(shell.bin)
    if broken:
        shell.program("cmem", "", interpreter="/no/such/python")
    done = shell.run(shell.source("agent"), "agent go", f"echo {shell.status}")
    assert done.stdout == "[][go]\n7\n"
    assert "without its memory" in done.stderr


def test_cmem_need_not_be_on_the_path(shell):
    shell.env["PATH"] = f"{shell.bin}:/usr/bin:/bin:{os.path.dirname(shutil.which(shell.name))}"
    done = shell.run(shell.init("--wrap agent", cmem=Path(sys.executable).with_name("cmem")), "agent")
    assert done.stdout == "[wrapped]\n"


def test_a_name_is_never_run_as_code(shell, machine):
    assert "cannot wrap" in machine.run("init", shell.name, "--wrap", "a;b", code=2).stderr
    done = shell.run(shell.source("a\\;agent" if shell.fish else "a;agent"))
    assert done.stdout == ""
    assert "cannot wrap" in done.stderr


COMPLETED = {
    "cmem sea": "[search]",
    "cmem projects ren": "[projects][rename]",
    "cmem search --lim": "[search][--limit]",
    "cmem search --limit 3 --mode sem": "[search][--limit][3][--mode][semantic]",
    "cmem search -p sh": "[search][-p][shop]",
    "cmem search --project=sh": "[search][--project=shop]",
    "cmem-search -p my": "[search][-p][my $HOME 店]",
    "cmem-private -p shop cla": "[start][--no-record][-p][shop][claude]",
    "cmem start claude not": "[start][claude][notes.jsonl]",
    "cmem import not": "[import][notes.jsonl]",
    "cmem install cod": "[install][codex]",
    "cmem init fi": "[init][fish]",
    "cmem config set summary.ev": "[config][set][summary.every]",
}


def test_tab_completes_commands_options_choices_agents_and_projects(shell, machine):
    (machine.folder / "notes.jsonl").touch()
    (machine.root / "init").write_text(machine.run("init", shell.name).stdout)
    names = "printf '%s\\n' shop 'my $HOME 店'"
    shell.program("cmem", f'if [ "$*" = "projects --names" ]; then {names}; else printf "[%s]" "$@"; echo " ran"; fi')
    child = spawn(COMMANDS[shell.name], env={**shell.env, "fish_features": "no-query-term"}, encoding="utf-8")
    later = {"zsh": "; autoload -U compinit; compinit -u -D", "fish": "; set fish_autosuggestion_enabled 0"}
    child.sendline(f"source '{machine.root}/init'{later.get(shell.name, '')}; cmem")
    child.expect_exact("[] ran")
    for typed, expected in COMPLETED.items():
        child.send(typed + "\t\r")
        child.expect(r"(\[[a-z][^\r\n\x1b]*\]) ran")
        assert child.match[1] == expected
    child.close(force=True)


def test_cmem_lists_the_names_that_completion_asks_for(machine):
    machine.chat(("hello", "hi"), project="my 店")
    assert machine.run("projects", "--names").stdout == "my 店\n"


def test_the_completions_match_the_commands():
    from tools.completions import scripts

    committed = {path.name: path.read_text() for path in (ROOT / "completions").iterdir()}
    assert committed == scripts(), "run: make generate"


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_bash_passes_shellcheck():
    done = subprocess.run(["shellcheck", *ROOT.glob("*/cmem.bash")], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
