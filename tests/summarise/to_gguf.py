"""Downloads a SmolLM2 model and converts it to GGUF, without torch. usage: to_gguf.py MODEL OUT"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import hf_hub_download

model, out = sys.argv[1:]
config, tokenizer, chat = (
    json.loads(Path(hf_hub_download(model, f"{name}.json")).read_bytes())
    for name in ("config", "tokenizer", "tokenizer_config")
)
heads, shared_heads = config["num_attention_heads"], config["num_key_value_heads"]

writer = gguf.GGUFWriter(out, "llama")
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads)
writer.add_head_count_kv(shared_heads)
writer.add_rope_freq_base(config["rope_theta"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
writer.add_rope_dimension_count(config["hidden_size"] // heads)
writer.add_vocab_size(config["vocab_size"])

vocabulary = tokenizer["model"]["vocab"]
tokens = sorted(vocabulary, key=vocabulary.get)
special = {token["content"] for token in tokenizer["added_tokens"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(tokens)
writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)
writer.add_chat_template(chat["chat_template"])

raw = np.memmap(hf_hub_download(model, "model.safetensors"), np.uint8, "r")
body = 8 + int(raw[:8].view("<u8")[0])
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
for name, entry in json.loads(bytes(raw[8:body])).items():
    if name == "__metadata__":
        continue
    assert entry["dtype"] == "BF16"
    start, end = entry["data_offsets"]
    halves = np.frombuffer(raw[body + start : body + end], "<u2")
    tensor = (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])
    if count := heads if "q_proj" in name else shared_heads if "k_proj" in name else 0:
        # llama.cpp pairs the rotary dimensions differently.
        tensor = tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
    target = names.get_name(name, try_suffixes=(".weight",))
    writer.add_tensor(target, tensor.astype(np.float16) if tensor.ndim == 2 else tensor)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
