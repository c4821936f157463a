#!/bin/sh
# Runs the installed cmem. An editor's PATH often lacks the folder that pipx and uv install into.
for cmem in "$(command -v cmem)" "$HOME/.local/bin/cmem" /opt/homebrew/bin/cmem /usr/local/bin/cmem; do
  [ -x "$cmem" ] && exec "$cmem" "$@"
done
missing='cmem: the plugin cannot find the cmem command, so nothing is recorded; install it as its README says'
if [ "$1" != hook ]; then
  echo "$missing" >&2
  exit 1
fi
# Say so once a session, and never fail a hook.
if grep -q '"hook_event_name": *"SessionStart"'; then echo "{\"systemMessage\": \"$missing\"}"; fi
