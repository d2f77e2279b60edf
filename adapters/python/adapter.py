"""An adapter to copy: it lets raftcheck drive toy.py."""

import sys

from raftcheck_kit import Json, Output, Server, serve
from toy import Toy


class Adapter(Server):
    SERVERS = frozenset({"id", "vote", "votes", "matched"})
    TERMS = frozenset({"term", "last.0"})

    def __init__(self, setup: Json, disk: Json) -> None:
        self.toy = Toy(setup["id"], setup["config"]["voters"], setup["options"].get("fixed", False))
        self.toy.term, self.toy.vote = disk["term"], disk["vote"]
        self.toy.log = [{"term": entry["term"], "data": entry["data"]} for entry in disk["log"]]
        self.toy.commit = disk["commit"]

    def take(self, given: Json, output: Output) -> None:
        match given["kind"]:
            case "message":
                self.toy.receive(given["from"], given["body"])
            case "election-timeout":
                self.toy.time_out()
            case "heartbeat":
                self.toy.replicate()
            case "propose":
                self.toy.propose(given["data"])
            case "restart":
                self.toy.restart()
            case kind:
                sys.exit(f"The toy cannot {kind}: leave that feature out of the spec.")
        output.sent += [(to, about(message), message) for to, message in self.toy.outbox]
        self.toy.outbox.clear()

    def set_term(self, term: int) -> None:
        self.toy.term = term

    def view(self) -> Json:
        return {
            "role": self.toy.role,
            "term": self.toy.term,
            "vote": self.toy.vote,
            "log": self.toy.log,
            "commit": self.toy.commit,
            # An audit may give it an append that no real leader would send, which cuts its log short.
            "applied": min(self.toy.commit, len(self.toy.log)),
        }


def about(message: Json) -> Json:
    """What a story calls the message."""
    match message:
        case {"type": "ask"}:
            return {"kind": "vote-request"}
        case {"type": "vote"}:
            return {"kind": "vote-reply", "granted": True}
        case {"type": "append", "log": log, "commit": commit}:
            return {"kind": "append", "after": 0, "last": len(log), "commit": commit}
    return {"kind": "append-accepted", "last": message["last"]}


if __name__ == "__main__":
    serve(Adapter)
