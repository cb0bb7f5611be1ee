"""Download SmolLM2-135M-Instruct, and write it as a GGUF file for llama.cpp.

Usage: make_gguf.py FILE. The converter that llama.cpp publishes would need PyTorch.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def add_dimensions(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    """Record the sizes of the network."""
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(out: gguf.GGUFWriter, folder: Path) -> None:
    """Record the vocabulary, its merges, and the chat template."""
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def from_bfloat16(data: bytes, shape: list[int]) -> NDArray[np.float32]:
    """Widen bfloat16, which NumPy lacks, and which is the upper half of a float32."""
    return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32).reshape(shape)


def interleave_halves(weights: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Reorder each head's rows, since llama.cpp rotates neighbours and Transformers halves."""
    return (
        weights.reshape(-1, 2, head_size // 2, weights.shape[1])
        .swapaxes(1, 2)
        .reshape(weights.shape)
    )


def add_weights(out: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    """Record the tensors under llama.cpp's names, with the matrices in 8 bits."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    content = (folder / "model.safetensors").read_bytes()
    tensors = dict(safetensors.deserialize(content))  # type: ignore[no-untyped-call]
    for name, tensor in sorted(tensors.items()):
        weights = from_bfloat16(tensor["data"], tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            weights = interleave_halves(
                weights, config["hidden_size"] // config["num_attention_heads"]
            )
        kind = (
            gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        )
        gguf_name = names[name.removesuffix(".weight")] + ".weight"
        out.add_tensor(gguf_name, gguf.quantize(weights, kind), raw_dtype=kind)


def main(target: Path) -> None:
    """Write the file whole, or not at all."""
    folder = Path(snapshot_download(MODEL, revision=REVISION, allow_patterns=FILES))
    config = json.loads((folder / "config.json").read_bytes())
    partial = target.with_suffix(".partial")
    out = gguf.GGUFWriter(partial, "llama")
    add_dimensions(out, config)
    add_tokenizer(out, folder)
    add_weights(out, folder, config)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.replace(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
