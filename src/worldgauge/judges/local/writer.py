"""A reply under construction: forced text, choices by likelihood, and short free text."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Tokens = tuple[int, ...]

_SENTENCE = re.compile(r"[^.!?\n]+[.!?\n]")
_LEAST_PROBABILITY = 1e-30


class Predictor(Protocol):
    """A language model that has read a question."""

    @property
    def end_tokens(self) -> Set[int]: ...

    def encode(self, texts: Sequence[str]) -> list[Tokens]: ...

    def decode(self, tokens: Sequence[int]) -> str: ...

    def next_probabilities(self, reply: Tokens) -> NDArray[np.float64]:
        """Of each token in the vocabulary, after the reply so far."""


class Writer:
    """Forced text waits until a decision needs it, and is then tokenised with each option.

    So a whole skeleton costs one pass of the model, and splits into the tokens that it expects.

    A small model's choices follow the wording (the first option, always yes) more than the images.
    Given `blind`, the same question on blank images, an option weighs p * p / p_blind instead of p:
    what the images add counts twice.
    """

    def __init__(
        self, predictor: Predictor, opening: str = "", blind: Predictor | None = None
    ) -> None:
        self._predictor, self._blind = predictor, blind
        self._tokens: Tokens = ()
        self._pending = opening

    @property
    def token_count(self) -> int:
        return len(self._tokens) + len(self._predictor.encode([self._pending])[0])

    def force(self, text: str) -> None:
        self._pending += text

    def choose(self, options: Sequence[Sequence[str]]) -> list[float]:
        """Write the likeliest option, of which each has some spellings. Returns their weights."""
        weights, spelling = self._weigh(options)
        self._pending += spelling
        if len(options) > 1:
            self._commit()
        return weights

    def peek(self, options: Sequence[Sequence[str]]) -> int:
        """The index of the likeliest option, which is not written."""
        return int(np.argmax(self._weigh(options)[0]))

    def phrase(self, stops: str, most_tokens: int) -> str:
        """Free text that is never blank, up to any character of `stops`."""
        self._commit()
        start, text = len(self._tokens), ""
        for _ in range(most_tokens):
            probabilities = self._predictor.next_probabilities(self._tokens)
            token = int(probabilities.argmax()) if text else self._first_word(probabilities, stops)
            if token in self._predictor.end_tokens:
                break
            piece = self._predictor.decode([token])
            if (kept := re.split(f"[{re.escape(stops)}]", piece)[0]) != piece:
                self._pending = kept
                break
            self._tokens += (token,)
            text = self._predictor.decode(self._tokens[start:])
        return (text + self._pending).strip()

    def prose(self, most_tokens: int) -> tuple[str, bool]:
        """Free text, and whether it was cut off.

        Small models ramble, so it ends with the sentence that passes half the limit, or before a
        sentence that repeats.
        """
        while len(self._tokens) < most_tokens:
            token = int(self._predictor.next_probabilities(self._tokens).argmax())
            if token in self._predictor.end_tokens:
                return self._predictor.decode(self._tokens).strip(), False
            self._tokens += (token,)
            text = self._predictor.decode(self._tokens)
            sentences = _SENTENCE.findall(text)
            if sentences and text.endswith(sentences[-1]):
                if sentences[-1].strip() in map(str.strip, sentences[:-1]):
                    return text.removesuffix(sentences[-1]).strip(), False
                if 2 * len(self._tokens) >= most_tokens:
                    return text.strip(), False
        return self._predictor.decode(self._tokens), True

    def _commit(self) -> None:
        self._tokens += self._predictor.encode([self._pending])[0]
        self._pending = ""

    def _first_word(self, probabilities: NDArray[np.float64], stops: str) -> int:
        for token in map(int, np.argsort(-probabilities)):
            piece = self._predictor.decode([token])
            if any(map(str.isalnum, piece)) and not set(piece) & set(stops):
                return token
        raise AssertionError("a vocabulary without letters")

    def _weigh(self, options: Sequence[Sequence[str]]) -> tuple[list[float], str]:
        """Walk the tree of the options' tokens, following the likeliest branch at each fork.

        Options on a branch that is left share its probability. One that ends where others go on
        gets the probability of every token that they do not take.
        """
        if len(options) == 1:
            return [1.0], options[0][0]
        spellings = [(owner, text) for owner, option in enumerate(options) for text in option]
        encoded = self._predictor.encode([self._pending + text for _, text in spellings])
        weights = [0.0] * len(options)
        live, depth, reach = list(range(len(spellings))), 0, 1.0
        while True:
            branches: dict[int | None, list[int]] = defaultdict(list)
            for index in live:
                branches[encoded[index][depth] if depth < len(encoded[index]) else None] += [index]
            chances = self._chances(encoded[live[0]][:depth], list(branches))
            owners = {token: {spellings[i][0] for i in group} for token, group in branches.items()}
            shares: dict[int, float] = defaultdict(float)
            for token, group in owners.items():
                for owner in group:
                    shares[owner] += chances[token] / len(group)
            # Spellings of one option pool their branches; a mixed branch counts whole.
            pooled = {
                token: shares[min(group)] if len(group) == 1 else chances[token]
                for token, group in owners.items()
            }
            best = max(branches, key=lambda token: (pooled[token], chances[token]))
            for token, group in owners.items():
                for owner in group if token != best else ():
                    weights[owner] += reach * chances[token] / len(group)
            reach *= chances[best]
            live, depth = branches[best], depth + 1
            if best is None or len(owners[best]) == 1:
                owner, text = spellings[live[0]]
                weights[owner] = max(weights[owner] + reach, max(weights) * (1 + 1e-9))
                return weights, text

    def _chances(self, shared: Tokens, tokens: list[int | None]) -> dict[int | None, float]:
        if len(tokens) == 1:
            return {tokens[0]: 1.0}
        chances = _among(tokens, self._predictor.next_probabilities(self._tokens + shared))
        if self._blind is not None:
            chances *= chances / _among(
                tokens, self._blind.next_probabilities(self._tokens + shared)
            )
        return dict(zip(tokens, (chances / chances.sum()).tolist(), strict=True))


def _among(tokens: list[int | None], probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """The probability of each token, where None stands for all the others."""
    rest = 1 - sum(probabilities[token] for token in tokens if token is not None)
    chances = [rest if token is None else probabilities[token] for token in tokens]
    return np.asarray(np.maximum(chances, _LEAST_PROBABILITY), dtype=np.float64)
