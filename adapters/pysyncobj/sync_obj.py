"""An adapter for PySyncObj: one SyncObj, with a journal that outlives it and a clock that stands."""

import logging
import pickle
import sys
from typing import Any

from pysyncobj import SyncObj, SyncObjConf, replicated, syncobj
from pysyncobj.journal import MemoryJournal
from pysyncobj.node import Node
from pysyncobj.transport import Transport
from raftcheck_kit import Json, Output, Server, serve

logging.disable()
syncobj.monotonicTime = lambda: 1000.0
ROLES = ["follower", "candidate", "leader"]
NO_OP = b"\x01"


class Machine(SyncObj):  # type: ignore[misc]
    @replicated  # type: ignore[untyped-decorator]
    def store(self, data: str) -> None:
        """raftcheck runs the state machine itself."""


class Wires(Transport):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(None, None, None)
        self.outbox: list[tuple[Node, Json]] = []

    def send(self, node: Node, message: Json) -> bool:
        self.outbox.append((node, message))
        return True


def command(data: str) -> bytes:
    """An entry that calls Machine.store."""
    return b"\x00" + pickle.dumps((0, (data,)), 2) if data else NO_OP


def data_in(command: bytes) -> str:
    return "" if command == NO_OP else str(pickle.loads(command[1:])[1][0])


class Adapter(Server):
    """PySyncObj's log begins with an entry of term 0, so its indexes are 1 above raftcheck's."""

    TERMS = frozenset(
        {"raftCurrentTerm", "currentTerm", "term", "last_log_term", "prevLogTerm"}
        | {"journal.2", "entries.2"}
    )
    OMITS = frozenset(
        # Each timeout is given when it is due.
        {"raftElectionDeadline", "newAppendEntriesTime", "numOneSecondDumps"}
        # These are constant, or belong to threads and sockets.
        | {"conf", "properies", "_poller", "mainThread", "onTickCallbacksLock", "lock"}
        | {"commandsLocalCounter", "pipeNotifier"}
    )

    def __init__(self, setup: Json, disk: Json) -> None:
        self.id = f"@{setup['id']}"
        self.voters = setup["config"]["voters"]
        journal = MemoryJournal()
        journal.add(NO_OP, 1, 0)
        for index, entry in enumerate(disk["log"], 2):
            journal.add(command(entry["data"]), index, entry["term"])
        self.open(journal)
        self.set("votedForNodeId", None if disk["vote"] is None else f"@{disk['vote']}")
        self.set_term(disk["term"])
        self.set("raftCommitIndex", disk["commit"] + 1)
        self.raft.doTick()

    def open(self, journal: MemoryJournal) -> None:
        """The journal stands for a journalFile, of which a restart keeps all but the commit index."""
        syncobj.createJournal = lambda _: journal
        others = [Node(f"@{voter}") for voter in self.voters if f"@{voter}" != self.id]
        conf = SyncObjConf(autoTick=False, pollerType="select")
        self.raft = Machine(Node(self.id), others, conf, nodeClass=Node, transport=Wires())
        for other in others:
            self.get("transport")._onNodeConnected(other)

    def get(self, name: str) -> Any:  # noqa: ANN401
        return getattr(self.raft, f"_SyncObj__{name}")

    def set(self, name: str, value: object) -> None:
        setattr(self.raft, f"_SyncObj__{name}", value)

    def take(self, given: Json, output: Output) -> None:
        match given["kind"]:
            case "message":
                self.get("transport")._onMessageReceived(Node(f"@{given['from']}"), given["body"])
            case "election-timeout":
                self.set("raftElectionDeadline", 0)
            case "heartbeat":
                self.set("newAppendEntriesTime", 0)
            case "propose":
                self.raft._applyCommand(command(given["data"]), None)
            case "restart":
                self.open(self.get("raftLog"))
            case kind:
                sys.exit(f"This adapter cannot {kind}: leave that feature out of the spec.")
        self.raft.doTick()
        outbox = self.get("transport").outbox
        output.sent += [(int(to.id[1:]), about(message), message) for to, message in outbox]
        outbox.clear()

    def set_term(self, term: int) -> None:
        self.set("raftCurrentTerm", term)
        if hasattr(self.get("raftLog"), "setCurrentTerm"):
            self.get("raftLog").setCurrentTerm(term, self.get("votedForNodeId"))

    def view(self) -> Json:
        vote = self.get("votedForNodeId")
        log = [{"term": term, "data": data_in(text)} for text, _, term in self.get("raftLog")[1:]]
        return {
            "role": ROLES[self.get("raftState")],
            "term": self.get("raftCurrentTerm"),
            "vote": vote and int(vote[1:]),
            "log": log,
            "commit": self.get("raftCommitIndex") - 1,
            # It may drop entries that it has applied, which the properties see in its log.
            "applied": min(self.get("raftLastApplied") - 1, len(log)),
        }


def about(message: Json) -> Json:
    match message:
        case {"type": "request_vote"}:
            return {"kind": "vote-request"}
        case {"type": "response_vote"}:
            return {"kind": "vote-reply", "granted": True}
        case {"prevLogIdx": int(after), "entries": entries, "commit_index": commit}:
            last = after - 1 + len(entries)
            return {"kind": "append", "after": after - 1, "last": last, "commit": commit - 1}
        case {"success": True, "next_node_idx": following}:
            return {"kind": "append-accepted", "last": max(following - 2, 0)}
        case {"next_node_idx": following}:
            return {"kind": "append-rejected", "after": following - 1}
    return {"kind": "other", "name": message["type"]}


if __name__ == "__main__":
    serve(Adapter)
