"""Lets raftcheck drive a Raft implementation. Subclass Server, and call serve.

The key of a state is every attribute that can be reached from the server, private ones included,
apart from those in OMITS. Servers are numbered from 0, and indexes from 1.
"""

import json
import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, ClassVar

Json = dict[str, Any]

EMPTY_DISK: Json = {"term": 0, "vote": None, "log": [], "compacted": 0, "commit": 0, "applied": 0}


@dataclass
class Output:
    """What comes of one input."""

    sent: list[tuple[int, Json, object]] = field(default_factory=list)
    """Each message: its recipient, what stories take it for, and its body."""
    served: list[int] = field(default_factory=list)
    """The reads that the server answers now, from what it has applied."""
    bound: str | None = None
    """Drops the step, if it passes a bound of your own. The verdict prints the words."""


class Server(ABC):
    """One server with its disk. It must do the same whenever it is given the same inputs.

    The three sets name attributes, without the prefix that Python gives a private one, and keys of
    dictionaries. "entries.2" is the third item of `entries`, or of each tuple in it.
    """

    SERVERS: ClassVar[AbstractSet[str]] = frozenset()
    """What holds the number of a server, or is a set of them or a dictionary by them."""
    TERMS: ClassVar[AbstractSet[str]] = frozenset()
    OMITS: ClassVar[AbstractSet[str]] = frozenset()
    """What the key leaves out. The verdict lists it."""

    @abstractmethod
    def __init__(self, setup: Json, disk: Json) -> None:
        """A follower with this `disk`. `setup` has its id, config and options."""

    @abstractmethod
    def take(self, given: Json, output: Output) -> None:
        """Handles an input, and all the work that follows from it."""

    @abstractmethod
    def set_term(self, term: int) -> None:
        """Raises the current term, in memory and on disk, and changes nothing else."""

    @abstractmethod
    def view(self) -> Json:
        """What the properties judge."""

    def steps(self) -> list[str]:
        """What the server may do of its own accord. Each comes back as a "step"."""
        return []


class Unreadable(BaseException):
    """A mistake of the adapter's own, which must not be taken for a panic of the implementation."""


class Marker:
    """Turns any value into JSON with its servers and terms marked, and a message back."""

    def __init__(self, kind: type[Server]) -> None:
        self.marks = dict.fromkeys(kind.SERVERS, "@") | dict.fromkeys(kind.TERMS, "#")
        self.omits = kind.OMITS

    def write(self, value: object, name: str = "", within: tuple[int, ...] = ()) -> object:
        if type(value) is int and name in self.marks:
            return f"{self.marks[name]}{value}"
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, bytes):
            return {"bytes": value.decode("latin-1")}
        if isinstance(value, Enum):
            return value.name
        if id(value) in within:
            return "(circle)"
        within = (*within, id(value))
        if isinstance(value, list | tuple | deque):
            return [
                self.write(item, self.at(name, place, item), within)
                for place, item in enumerate(value)
            ]
        if isinstance(value, AbstractSet):
            return dict(sorted((self.label(item, name), True) for item in value))
        if isinstance(value, dict):
            return {
                self.label(key, name): self.write(item, str(key), within)
                for key, item in value.items()
                if key not in self.omits
            }
        if callable(value):
            return getattr(value, "__qualname__", type(value).__name__)
        if not hasattr(value, "__dict__"):
            raise Unreadable(f"`{name}` is a {type(value).__name__}, which cannot be read: omit it")
        named = {key.rpartition("__")[2] or key: item for key, item in vars(value).items()}
        return self.write(named, "", within)

    def label(self, key: object, name: str) -> str:
        """A key of a dictionary as text. An object with one attribute is known by that."""
        written = self.write(key, name)
        if isinstance(written, dict) and len(written) == 1:
            (written,) = written.values()
        return written if isinstance(written, str) else json.dumps(written, sort_keys=True)

    def at(self, name: str, place: int, item: object) -> str:
        own = f"{name}.{place}"
        return own if own in self.marks and isinstance(item, int | str) else name

    def read(self, value: object, name: str = "") -> object:
        """A message that is made of dictionaries, lists, bytes and scalars. A tuple comes as a list."""
        if isinstance(value, str) and name in self.marks and value.startswith(self.marks[name]):
            return int(value[1:])
        if isinstance(value, list):
            return [self.read(item, self.at(name, place, item)) for place, item in enumerate(value)]
        if isinstance(value, dict) and list(value) == ["bytes"]:
            return value["bytes"].encode("latin-1")
        if isinstance(value, dict):
            return {self.read(key, name): self.read(item, key) for key, item in value.items()}
        return value


def serve(kind: type[Server]) -> None:
    """Answers the requests on stdin until it is closed."""
    marker = Marker(kind)
    # Whatever the implementation prints must not be taken for a reply.
    replies, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        request = json.loads(line)
        try:
            if start := request.get("start"):
                inputs = start.pop("history")
                setup = start
                boots = inputs and inputs[0]["kind"] == "boot"
                server = kind(setup, EMPTY_DISK | (inputs.pop(0) if boots else {"log": []}))
            else:
                inputs = [request["input"]]
            output = Output()
            for given in inputs:
                output = Output()
                match given["kind"]:
                    case "boot":
                        server = kind(setup, EMPTY_DISK | given)
                    case "set-term":
                        server.set_term(given["term"])
                    case "message":
                        server.take(given | {"body": marker.read(given["body"])}, output)
                    case _:
                        server.take(given, output)
            answer = {"bound": output.bound} if output.bound else reply(server, output, marker)
        except Unreadable as mistake:
            sys.exit(str(mistake))
        except Exception as error:  # noqa: BLE001 Whatever the implementation raises is a finding.
            answer = {"panic": repr(error)}
        print(json.dumps(answer), file=replies, flush=True)


def reply(server: Server, output: Output, marker: Marker) -> Json:
    view = server.view()
    return {
        "view": view,
        "key": marker.write(server),
        "omits": sorted(server.OMITS),
        "sent": [
            {"to": to, "term": view["term"], "about": about, "body": marker.write(body)}
            for to, about, body in output.sent
        ],
        "served": output.served,
        "steps": server.steps(),
        "renames": True,
        "renumbers": True,
    }
