"""Generates completions/ from the command tree: `python -m cmem.cli.completions`.

Each script is a table and a short walk over the words typed so far. Only project names need cmem itself to run.
"""

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

import typer

from cmem import agents, settings
from cmem.cli.app import build
from cmem.cli.help import gist
from cmem.cli.shell import COMPLETIONS, Shell, shipped
from cmem.model import SEARCH_TYPES


class Offer(NamedTuple):
    """What may be typed at one place. A place is a command and then `-`, an option, a position or `*` for any."""

    place: str
    kind: str  # commands, words, projects, files, program or text
    words: tuple[tuple[str, str], ...] = ()  # each with its description


def offers(command: Any, path: str = "cmem") -> Iterator[Offer]:
    shown = [parameter for parameter in command.params if not getattr(parameter, "hidden", False)]
    options = [parameter for parameter in shown if parameter.param_type_name == "option"]
    names = [(name, _gist(option.help)) for option in options for name in (*option.opts, *option.secondary_opts)]
    yield Offer(f"{path} -", "words", (*names, ("--help", "Show the help")))
    for option in options:
        if not (option.is_flag or option.count):
            yield from (_values(f"{path} {name}", option) for name in option.opts)
    for position, argument in enumerate(parameter for parameter in shown if parameter not in options):
        yield _values(f"{path} {'*' if argument.nargs == -1 else position}", argument)
    children = {name: child for name, child in getattr(command, "commands", {}).items() if not child.hidden}
    if children:
        yield Offer(f"{path} 0", "commands", tuple((name, _gist(child.help)) for name, child in children.items()))
    for name, child in children.items():
        yield from offers(child, f"{path} {name}")


def _values(place: str, parameter: Any) -> Offer:
    """Choices and paths are told by their type, the rest by their name or metavar."""
    names = {parameter.name, (parameter.metavar or "").lower().strip("[].…")}
    agent_names = tuple((name, "") for name in agents.NAMES)
    if choices := getattr(parameter.type, "choices", None):
        return Offer(place, "words", tuple((str(getattr(choice, "value", choice)), "") for choice in choices))
    if "project" in names or (place.startswith("cmem projects ") and place != "cmem projects rename 1"):
        return Offer(place, "projects")
    if place == "cmem search --type":
        return Offer(place, "words", tuple((name, "") for name in SEARCH_TYPES))
    if "command" in names:
        return Offer(place, "program", agent_names)
    if "agent" in names:
        return Offer(place, "words", agent_names)
    if place.startswith("cmem config ") and "key" in names:
        return Offer(place, "words", tuple((key, _gist(setting.help)) for key, setting in settings.TABLE.items()))
    return Offer(place, "files" if names & {"path", "file", "dir"} or hasattr(parameter.type, "dir_okay") else "text")


def _gist(help_text: str | None) -> str:
    return gist(help_text).replace("`", "")


def _table(shell: Shell, table: list[Offer]) -> str:
    """One branch for each distinct offer, listing the places where it holds."""
    places: dict[Offer, list[str]] = {}
    for offer in table:
        places.setdefault(offer._replace(place=""), []).append(offer.place)
    branches = []
    for (_, kind, words), where in places.items():
        if shell is Shell.fish:
            pairs = [shlex.quote(part.replace("\\", "\\\\")) for pair in words for part in pair]
            patterns = " ".join(shlex.quote(place.replace("*", "any")) for place in where)
            branches.append(f"        case {patterns}\n            printf '%s\\n' {' '.join([kind, *pairs])}")
        else:
            listed = [f"{word}:{about}" if about and shell is Shell.zsh else word for word, about in words]
            patterns = " | ".join(shlex.quote(place.replace("*", "any")) for place in where)
            branches.append(f"    {patterns})\n        kind={kind} offered=({shlex.join(listed)}) ;;")
    return "\n".join(branches)


_BASH = r"""# shellcheck shell=bash
# NOTICE

function __cmem_offer {
    case $1 in
TABLE
    *) return 1 ;;
    esac
}

function _cmem {
    local place=cmem position=0 option='' word kind='' index offered=() current=${COMP_WORDS[COMP_CWORD]}
    case ${1##*/} in
    cmem-private) place='cmem start' ;;
    cmem-*) place="cmem ${1##*cmem-}" ;;
    esac
    COMPREPLY=()
    for ((index = 1; index < COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        if [[ -n ${option} ]]; then
            [[ ${word} == = ]] || option=
        elif [[ ${word} == -* ]]; then
            if __cmem_offer "${place} ${word}"; then option=${word}; fi
        elif __cmem_offer "${place} ${position}" && [[ ${kind} == commands ]]; then
            place="${place} ${word}"
        elif __cmem_offer "${place} any" && [[ ${kind} == program ]]; then
            return 0 # the rest is the agent's
        else
            position=$((position + 1))
        fi
    done
    kind=text offered=()
    if [[ -n ${option} ]]; then
        __cmem_offer "${place} ${option}"
        [[ ${current} != = ]] || current=
    elif [[ ${current} == -* ]]; then
        __cmem_offer "${place} -"
    else
        __cmem_offer "${place} ${position}" || __cmem_offer "${place} any"
    fi
    if [[ ${kind} == projects ]]; then
        while IFS= read -r word; do
            offered+=("${word}")
        done < <("${__cmem_program:-cmem}" projects --names 2>/dev/null)
    fi
    [[ ${kind} == files || ${kind} == program ]] || compopt +o default 2>/dev/null
    for word in ${offered[@]+"${offered[@]}"}; do
        if [[ ${current} == [\"\']* ]]; then
            [[ ${word} != "${current:1}"* || ${word} == *[\"\'\`\$\\!]* ]] || COMPREPLY+=("${word}")
        elif [[ ${word} == "${current//\\/}"* ]]; then
            printf -v word %q "${word}"
            COMPREPLY+=("${word}")
        fi
    done
}

complete -o default -F _cmem cmem cmem-start cmem-stop cmem-search cmem-private
"""

_ZSH = r"""#compdef cmem cmem-start cmem-stop cmem-search cmem-private
# NOTICE

function __cmem_offer {
    case $1 in
TABLE
    *) return 1 ;;
    esac
}

function _cmem {
    local place=cmem position=0 option= word kind=
    local -a offered
    case ${words[1]:t} in
    cmem-private) place='cmem start' ;;
    cmem-*) place="cmem ${words[1]##*cmem-}" ;;
    esac
    for word in ${words[2,CURRENT-1]}; do
        if [[ -n $option ]]; then
            option=
        elif [[ $word == -* ]]; then
            __cmem_offer "$place $word" && option=$word
        elif __cmem_offer "$place $position" && [[ $kind == commands ]]; then
            place="$place $word"
        elif __cmem_offer "$place any" && [[ $kind == program ]]; then
            _files # the rest is the agent's
            return
        else
            (( ++position ))
        fi
    done
    if [[ -z $option && $PREFIX == --*=* ]]; then
        option=${PREFIX%%=*}
        compset -P 1 '*='
    fi
    kind=text offered=()
    if [[ -n $option ]]; then
        __cmem_offer "$place $option"
    elif [[ $PREFIX == -* ]]; then
        __cmem_offer "$place -"
    else
        __cmem_offer "$place $position" || __cmem_offer "$place any"
    fi
    case $kind in
    projects) compadd -- ${(f)"$(${__cmem_program:-cmem} projects --names 2>/dev/null)"} ;;
    files) _files ;;
    program) _describe agent offered || _command_names -e ;;
    commands | words) _describe $kind offered ;;
    *) return 1 ;;
    esac
}

# compinit may come later in .zshrc, so try again at the first prompt.
function __cmem_compdef {
    precmd_functions=(${precmd_functions:#__cmem_compdef})
    (( $+functions[compdef] )) && compdef _cmem cmem cmem-start cmem-stop cmem-search cmem-private
}

if [[ ${funcstack[1]-} == _cmem ]]; then
    _cmem "$@"
else
    typeset -ga precmd_functions
    __cmem_compdef || precmd_functions+=(__cmem_compdef)
fi
"""

_FISH = r"""# NOTICE

function __cmem_offer
    switch $argv[1]
TABLE
        case '*'
            return 1
    end
end

function __cmem_complete
    set -l place cmem
    set -l position 0
    set -l option
    set -l offer
    set -l joined
    set -l current (commandline -ct)
    for word in (commandline -opc)[2..-1]
        if set -q option[1]
            set option
        else if string match -q -- '-*' $word
            __cmem_offer "$place $word" >/dev/null; and set option $word
        else if set offer (__cmem_offer "$place $position"); and test $offer[1] = commands
            set place "$place $word"
        else if set offer (__cmem_offer "$place any"); and test $offer[1] = program
            __fish_complete_path $current # the rest is the agent's
            return
        else
            set position (math $position + 1)
        end
    end
    if not set -q option[1]; and string match -q -- '--*=*' "$current"
        set option (string split -m 1 = -- $current)[1]
        set joined $option=
    end
    if set -q option[1]
        set offer (__cmem_offer "$place $option")
    else if string match -q -- '-*' "$current"
        set offer (__cmem_offer "$place -")
    else
        set offer (__cmem_offer "$place $position"; or __cmem_offer "$place any")
    end
    switch "$offer[1]"
        case projects
            set -l program $__cmem_program cmem
            printf '%s\n' "$joined"($program[1] projects --names 2>/dev/null)
        case files
            __fish_complete_path $current
        case commands words program
            printf "$joined%s\t%s\n" $offer[2..-1]
    end
end

complete -c cmem -e
complete -c cmem -f -a '(__cmem_complete)'
"""


def scripts() -> dict[str, str]:
    """Each file's name and text."""
    table = list(offers(typer.main.get_command(build())))
    notice = "Generated by `python -m cmem.cli.completions`; do not edit."
    templates = {Shell.bash: _BASH, Shell.zsh: _ZSH, Shell.fish: _FISH}
    return {
        COMPLETIONS[shell]: template.replace("NOTICE", notice).replace("TABLE", _table(shell, table))
        for shell, template in templates.items()
    }


if __name__ == "__main__":
    for file_name, text in scripts().items():
        (shipped("completions") / file_name).write_text(text, encoding="utf-8")
