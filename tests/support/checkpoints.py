"""Tiny random checkpoints in published layouts, with plain implementations to compare with."""

import importlib.util
import sys
from collections import OrderedDict

import torch
from torch import nn


def randomised(module, seed=0, scale=0.05):
    """With no weight left at a default of 0 or 1, a swapped or dropped one changes the output."""
    generator = torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for value in module.state_dict().values():
            if value.is_floating_point():
                noise = torch.randn(value.shape, generator=generator)
                value += noise * scale * (value.std() if value.ndim > 1 and value.std() else 1)
    return module.eval()


class _QuickGelu(nn.Module):
    def forward(self, x):
        return x * torch.sigmoid(1.702 * x)


class _Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.ln_1, self.ln_2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.attn = nn.MultiheadAttention(width, width // 64, batch_first=True)
        wide, narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.mlp = nn.Sequential(OrderedDict(c_fc=wide, gelu=_QuickGelu(), c_proj=narrow))

    def forward(self, x):
        normed = self.ln_1(x)
        x = x + self.attn(normed, normed, normed, need_weights=False)[0]
        return x + self.mlp(self.ln_2(x))


class OpenAiVisual(nn.Module):
    """With the attribute names of `VisionTransformer` in clip/model.py of openai/CLIP."""

    def __init__(self, width=128, patch=32, features=24):
        super().__init__()
        self.conv1 = nn.Conv2d(3, width, patch, patch, bias=False)
        self.class_embedding = nn.Parameter(torch.randn(width))
        self.positional_embedding = nn.Parameter(torch.randn((224 // patch) ** 2 + 1, width) / 8)
        self.ln_pre, self.ln_post = nn.LayerNorm(width), nn.LayerNorm(width)
        blocks = nn.Sequential(_Block(width), _Block(width))
        self.transformer = nn.Sequential(OrderedDict(resblocks=blocks))
        self.proj = nn.Parameter(torch.randn(width, features) / 8)

    def forward(self, images):
        patches = self.conv1(images).flatten(2).transpose(1, 2)
        first = self.class_embedding.expand(patches.shape[0], 1, -1)
        tokens = self.ln_pre(torch.cat([first, patches], 1) + self.positional_embedding)
        return self.ln_post(self.transformer(tokens)[:, 0]) @ self.proj


def fetched(packages):
    packages.fetch()
    return packages.folder


def import_from(folder, module, monkeypatch):
    """A module of fetched packages, in this process, without running its top package's start-up."""
    monkeypatch.syspath_prepend(folder)
    top = module.split(".")[0]
    if top not in sys.modules:
        sys.modules[top] = importlib.util.module_from_spec(importlib.util.find_spec(top))
    return importlib.import_module(module)


def byte_tokenizer(special):
    """Qwen's tokenizer with no merges: a token for each byte, then the special ones."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import Qwen2Tokenizer

    vocabulary = {byte: index for index, byte in enumerate(sorted(ByteLevel.alphabet()))}
    tokenizer = Qwen2Tokenizer(vocab=vocabulary | {"<|endoftext|>": 256}, merges=[])
    tokenizer.add_tokens(list(special), special_tokens=True)
    return tokenizer
