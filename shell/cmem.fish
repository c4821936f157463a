# cmem for fish. In ~/.config/fish/config.fish, after your aliases:
#     cmem init fish --wrap claude | source
# or `set CMEM_WRAP claude codex` and source this file.

function __cmem_find
    set -l program $__cmem_program
    test -x "$program"; or set program (command -s cmem); or return 1
    # An upgrade of Python can leave the script without its interpreter.
    read -l first <$program
    if string match -q '#!/*' -- "$first"
        set first (string sub -s 3 -- $first)
        test -x $first; or test -x (string split ' ' -- $first)[1]; or return 1
    end
    builtin echo $program
end

function __cmem
    if set -l program (__cmem_find)
        $program $argv
    else
        builtin echo 'cmem: not installed any more; remove "cmem init" from config.fish or install it again' >&2
        return 127
    end
end

function __cmem_run
    if set -l program (__cmem_find)
        $program start -- $argv
    else
        builtin echo "cmem: not installed any more, so $argv[1] runs without its memory" >&2
        command $argv
    end
end

# Make each agent's plain name run it wrapped. CMEM_SHELL lists them, for `cmem start --detach`.
function __cmem_wrap
    for agent in (string match -ar '[^,\s]+' -- "$argv")
        if not string match -qr '^\w[\w.-]*$' -- $agent
            builtin echo "cmem: cannot wrap "(string escape -- $agent)": that is not the name of a command" >&2
            continue
        else if not functions -q $agent
            eval "function $agent; __cmem_run $agent \$argv; end"
        else if not functions --no-details $agent | string match -q '*cmem*'
            # In fish an alias is a function, whose one line calls the agent.
            set -l lines (functions --no-details $agent)
            set -l call '^\s*(?:command\s+)?((?:\S*/)?'(string escape --style=regex $agent)'\s)'
            if string match -qr -- "--description .alias " $lines[1]; and string match -qr -- $call $lines[2]
                string replace -r -- $call '__cmem_run $1' $lines | source
            else
                builtin echo "cmem: $agent is a function of yours; have it call: cmem start -- $agent" >&2
                continue
            end
        end
        contains -- $agent $__cmem_wrapped; or set -ga __cmem_wrapped $agent
    end
    set -gx CMEM_SHELL (string join , -- $__cmem_wrapped; or builtin echo)
    return 0
end

function cmem-start --wraps 'cmem start' --description 'Run an agent with its memory'
    __cmem start $argv
end

function cmem-stop --wraps 'cmem stop' --description 'End the recording'
    __cmem stop $argv
end

function cmem-search --wraps 'cmem search' --description 'Search the memory'
    __cmem search $argv
end

function cmem-private --wraps 'cmem start' --description 'Run an agent without recording it'
    __cmem start --no-record $argv
end

__cmem_wrap $CMEM_WRAP
