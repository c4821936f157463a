# cmem for zsh. In ~/.zshrc, after your aliases:
#     eval "$(cmem init zsh --wrap claude)"
# or set CMEM_WRAP="claude codex" and source this file.

function __cmem_find {
    \builtin emulate -L zsh
    __cmem_path=${__cmem_program-}
    [[ -x $__cmem_path ]] || __cmem_path=$(\builtin whence -p cmem)
    [[ -x $__cmem_path ]] || return 1
    # An upgrade of Python can leave the script without its interpreter.
    \builtin local first=
    IFS= \builtin read -r first <$__cmem_path
    [[ $first == '#!/'* ]] || return 0
    first=${first#??}
    [[ -x $first || -x ${first%% *} ]]
}

function __cmem {
    \builtin local __cmem_path
    if __cmem_find; then
        "$__cmem_path" "$@"
    else
        \builtin print -ru2 'cmem: not installed any more; remove "cmem init" from ~/.zshrc or install it again'
        return 127
    fi
}

function __cmem_run {
    \builtin local __cmem_path
    if __cmem_find; then
        "$__cmem_path" start -- "$@"
    else
        \builtin print -ru2 "cmem: not installed any more, so $1 runs without its memory"
        \command "$@"
    fi
}

# Make each agent's plain name run it wrapped. CMEM_SHELL lists them, for `cmem start --detach`.
function __cmem_wrap {
    \builtin emulate -L zsh
    \builtin typeset -gaU __cmem_wrapped
    \builtin local agent
    for agent in ${=@//,/ }; do
        if [[ $agent == [^[:alnum:]_]* || $agent == *[^[:alnum:]_.-]* ]]; then
            \builtin print -ru2 "cmem: cannot wrap ${(q)agent}: that is not the name of a command"
            continue
        elif [[ ${aliases[$agent]%% *} == */$agent ]]; then # an alias for a path never reaches a function
            aliases[$agent]="__cmem_run $aliases[$agent]"
        elif (( $+functions[$agent] )) && [[ $functions[$agent] != *cmem* ]]; then
            \builtin print -ru2 "cmem: $agent is a function of yours; have it call: cmem start -- $agent"
            continue
        else
            functions[$agent]="__cmem_run ${(qq)agent} \"\$@\""
        fi
        __cmem_wrapped+=($agent)
    done
    \builtin export CMEM_SHELL="${(j:,:)__cmem_wrapped}"
}

function cmem-start { __cmem start "$@"; }
function cmem-stop { __cmem stop "$@"; }
function cmem-search { __cmem search "$@"; }
function cmem-private { __cmem start --no-record "$@"; }

__cmem_wrap "${CMEM_WRAP[*]-}"
