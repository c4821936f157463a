# shellcheck shell=bash
# cmem for bash. In ~/.bashrc, after your aliases:
#     eval "$(cmem init bash --wrap claude)"
# or set CMEM_WRAP="claude codex" and source this file.

function __cmem_find {
    __cmem_path=${__cmem_program-}
    [[ -x ${__cmem_path} ]] || __cmem_path=$(\builtin type -P cmem) || return 1
    # An upgrade of Python can leave the script without its interpreter.
    \builtin local first=
    IFS= \builtin read -r -n 512 first <"${__cmem_path}" || \builtin true
    [[ ${first} == '#!/'* ]] || return 0
    first=${first#??}
    [[ -x ${first} || -x ${first%% *} ]]
}

function __cmem {
    \builtin local __cmem_path
    if __cmem_find; then
        "${__cmem_path}" "$@"
    else
        \builtin echo 'cmem: not installed any more; remove "cmem init" from ~/.bashrc or install it again' >&2
        return 127
    fi
}

function __cmem_run {
    \builtin local __cmem_path
    if __cmem_find; then
        "${__cmem_path}" start -- "$@"
    else
        \builtin echo "cmem: not installed any more, so $1 runs without its memory" >&2
        \builtin command "$@"
    fi
}

# Make each agent's plain name run it wrapped. CMEM_SHELL lists them, for `cmem start --detach`.
function __cmem_wrap {
    \builtin local agent aliased IFS=$', \t\n'
    # shellcheck disable=SC2048 # split on purpose
    for agent in $*; do
        aliased=
        if \builtin alias -- "${agent}" >/dev/null 2>&1; then # bash 3 has no BASH_ALIASES
            aliased=$(\builtin alias -- "${agent}")
            \builtin eval "aliased=${aliased#*=}"
        fi
        if [[ ! ${agent} =~ ^[[:alnum:]_][[:alnum:]_.-]*$ ]]; then
            \builtin printf 'cmem: cannot wrap %q: that is not the name of a command\n' "${agent}" >&2
            continue
        elif [[ ${aliased%% *} == */"${agent}" ]]; then # an alias for a path never reaches a function
            # shellcheck disable=SC2139 # expanded now on purpose
            \builtin alias -- "${agent}=__cmem_run ${aliased}"
        elif \builtin declare -F "${agent}" >/dev/null && [[ $(\builtin declare -f "${agent}") != *cmem* ]]; then
            \builtin echo "cmem: ${agent} is a function of yours; have it call: cmem start -- ${agent}" >&2
            continue
        else
            \builtin eval "function ${agent} { __cmem_run ${agent} \"\$@\"; }"
        fi
        [[ ,${__cmem_wrapped-}, == *,"${agent}",* ]] || __cmem_wrapped=${__cmem_wrapped:+${__cmem_wrapped},}${agent}
    done
    export CMEM_SHELL="${__cmem_wrapped-}"
}

function cmem-start { __cmem start "$@"; }
function cmem-stop { __cmem stop "$@"; }
function cmem-search { __cmem search "$@"; }
function cmem-private { __cmem start --no-record "$@"; }

__cmem_wrap "${CMEM_WRAP-}"
