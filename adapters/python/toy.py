"""A toy Raft with one planted bug. It stands in for your implementation."""

from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]


@dataclass
class Toy:
    id: int
    voters: list[int]
    is_fixed: bool
    term: int = 0
    vote: int | None = None
    log: list[Json] = field(default_factory=list)
    commit: int = 0
    role: str = "follower"
    votes: set[int] = field(default_factory=set)
    matched: dict[int, int] = field(default_factory=dict)
    outbox: list[tuple[int, Json]] = field(default_factory=list)

    def restart(self) -> None:
        self.follow()
        self.commit = 0
        if not self.is_fixed:
            self.vote = None  # The bug: the vote was never written to disk.

    def follow(self) -> None:
        self.role, self.votes, self.matched = "follower", set(), {}

    def time_out(self) -> None:
        self.term, self.vote, self.role, self.votes = self.term + 1, self.id, "candidate", set()
        self.tell_others({"type": "ask", "last": self.last()})
        self.count(self.id)

    def propose(self, data: str) -> None:
        self.log = [*self.log, {"term": self.term, "data": data}]
        self.acknowledge(self.id, len(self.log))
        self.replicate()

    def replicate(self) -> None:
        self.tell_others({"type": "append", "log": self.log, "commit": self.commit})

    def receive(self, sender: int, message: Json) -> None:
        if message["term"] < self.term:
            return
        if message["term"] > self.term:
            self.term, self.vote = message["term"], None
            self.follow()
        match message["type"]:
            case "ask" if self.vote in (None, sender) and message["last"] >= self.last():
                self.vote = sender
                self.send(sender, {"type": "vote"})
            case "vote" if self.role == "candidate":
                self.count(sender)
            case "append" if self.role != "leader":
                self.follow()
                if self.log[: len(message["log"])] != message["log"]:
                    self.log = message["log"]
                self.commit = max(self.commit, message["commit"])
                self.send(sender, {"type": "ack", "last": len(message["log"])})
            case "ack" if self.role == "leader":
                self.acknowledge(sender, message["last"])

    def count(self, voter: int) -> None:
        self.votes.add(voter)
        if 2 * len(self.votes) > len(self.voters):
            self.role, self.votes = "leader", set()
            self.matched = dict.fromkeys(self.voters, 0) | {self.id: len(self.log)}
            self.replicate()

    def acknowledge(self, holder: int, last: int) -> None:
        self.matched[holder] = max(self.matched[holder], last)
        index = sorted(self.matched.values())[(len(self.voters) - 1) // 2]
        if index > self.commit and self.log[index - 1]["term"] == self.term:
            self.commit = index
            self.replicate()

    def last(self) -> list[int]:
        return [self.log[-1]["term"] if self.log else 0, len(self.log)]

    def send(self, to: int, message: Json) -> None:
        self.outbox.append((to, message | {"term": self.term}))

    def tell_others(self, message: Json) -> None:
        for voter in self.voters:
            if voter != self.id:
                self.send(voter, message)
