#!/bin/sh
# Puts llama.cpp (from conda-forge, by micromamba) and SmolLM2-135M-Instruct (from Hugging Face) under .tools/llama.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
root=$here/../../.tools/llama

if [ ! -x "$root/bin/llama-server" ]; then
  command -v micromamba >/dev/null || { echo "install-llama.sh: micromamba is needed, and is not on PATH" >&2; exit 1; }
  micromamba create --yes --quiet --prefix "$root" --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
fi

if [ ! -f "$root/smollm2.gguf" ]; then
  work=$root/convert
  python3 -m venv "$work"
  "$work/bin/python" -m pip install --quiet --disable-pip-version-check gguf huggingface-hub numpy
  HF_HOME=$work/hub "$work/bin/python" "$here/to_gguf.py" HuggingFaceTB/SmolLM2-135M-Instruct "$work/model.gguf"
  mv "$work/model.gguf" "$root/smollm2.gguf"
  rm -rf "$work"
fi
