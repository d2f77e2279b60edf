"""An adapter to copy: it lets raftcheck drive toy.py. docs/adapters.md has the protocol."""

import json
import sys

from toy import Json, Toy


def give(server: Toy, cue: Json) -> None:
    server.outbox.clear()
    match cue["kind"]:
        case "message":
            server.receive(cue["from"], cue["body"])
        case "election-timeout":
            server.time_out()
        case "heartbeat":
            server.replicate()
        case "propose":
            server.propose(cue["data"])
        case "restart":
            server.restart()
        case kind:
            sys.exit(f"The toy cannot {kind}: leave that feature out of the spec.")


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


def reply(server: Toy) -> Json:
    return {
        "view": {
            "role": server.role,
            "term": server.term,
            "vote": server.vote,
            "log": server.log,
            "commit": server.commit,
            "applied": server.commit,
        },
        # Everything else that can make the server act differently.
        "key": [sorted(server.votes), server.matched],
        "sent": [
            {"to": to, "term": message["term"], "about": about(message), "body": message}
            for to, message in server.outbox
        ],
    }


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        if start := request.get("start"):
            is_fixed = start["options"].get("fixed", False)
            server = Toy(start["id"], start["config"]["voters"], is_fixed)
        try:
            for cue in start["history"] if start else [request["input"]]:
                give(server, cue)
            answer = reply(server)
        except Exception as error:  # noqa: BLE001 Whatever the implementation raises is a finding.
            answer = {"panic": repr(error)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
