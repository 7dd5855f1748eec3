"""A mapping that is cheap to list, though its values are costly."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any


class Lookup(Mapping[str, Any]):
    """Names whose values are worked out only when they are asked for."""

    def __init__(self, names: Collection[str], value_of: Callable[[str], Any]) -> None:
        self.names, self.value_of = names, value_of

    def __getitem__(self, name: str) -> Any:
        if name not in self.names:
            raise KeyError(name)
        return self.value_of(name)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
