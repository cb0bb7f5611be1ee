"""The file that describes a prepared model. metadata.go reads it too."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from tarry_engine.protocol import Pair

FILE = "tarry.json"

# Raise this, here and in metadata.go, when folders that exist must be converted again.
FORMAT = 1

# The names of tokenizers that only one family has.
T5_TOKENIZER = "spiece.model"
ARGOS_TOKENIZERS = ("sentencepiece.model", "bpe.model")


@dataclass(frozen=True)
class Prompt:
    """The tokens that ask a model for one direction."""

    before: list[str] = field(default_factory=list)  # They start the source.
    prefix: list[str] = field(default_factory=list)  # The output is made to start with them.


@dataclass(frozen=True)
class Manifest:
    """Where a model is, and how to talk to it. Paths are absolute, or start from its folder."""

    tokenizer: str
    weights: str = "."
    prompts: dict[Pair, Prompt] = field(default_factory=dict)
    # For a model that translates any of these into any other, the token that names each.
    languages: dict[str, str] = field(default_factory=dict)
    after: list[str] = field(default_factory=list)  # The tokens that end the source.
    max_tokens: int = 512
    alphabet: str = ""
    name: str = ""
    revision: str = ""

    @property
    def is_t5(self) -> bool:
        """Whether the model is a T5."""
        return Path(self.tokenizer).name == T5_TOKENIZER

    @property
    def is_argos(self) -> bool:
        """Whether the model is from an Argos package."""
        return Path(self.tokenizer).name in ARGOS_TOKENIZERS

    def prompt(self, pair: Pair) -> Prompt | None:
        """Return how to ask for the pair, if the model translates it."""
        if pair.source in self.languages and pair.target in self.languages:
            return Prompt([self.languages[pair.source]], [self.languages[pair.target]])
        return self.prompts.get(pair)

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Read the manifest in folder."""
        fields = json.loads((folder / FILE).read_bytes())
        if (found := fields.pop("format")) != FORMAT:
            raise ValueError(f"{folder} has format {found}, not {FORMAT}")
        prompts = {Pair(p.pop("source"), p.pop("target")): Prompt(**p) for p in fields.pop("pairs")}
        return cls(prompts=prompts, **fields)

    def write(self, folder: Path) -> None:
        """Write the manifest into folder."""
        fields = {"format": FORMAT, **vars(self)}
        fields["pairs"] = [{**pair._asdict(), **asdict(p)} for pair, p in self.prompts.items()]
        del fields["prompts"]
        (folder / FILE).write_text(json.dumps(fields, ensure_ascii=False) + "\n", encoding="utf-8")
