//! A server's whole state and a whole message, in words.

use itertools::Itertools;
use raftcheck_cluster::Detail;
use raftcheck_properties::{
    Cause, Config, Entry, Intent, Key, LeaseId, Machine, Outcome, Request, RequestId, Role, Roster,
    View,
};
use raftcheck_spec::Spec;
use raftcheck_system::ServerId;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Inspection;

/// The keys that only wrap a message in a trace.
const WRAPPERS: [&str; 3] = ["peer", "own", "body"];

#[derive(Clone, PartialEq, Serialize)]
pub struct Message {
    pub to: String,
    /// "A's vote request for term 1".
    pub summary: String,
    /// Every field, if the message itself is at hand.
    pub fields: Option<String>,
}

/// Each part of a server's state that has a value. `details` are the replica's, if it was asked.
pub fn state(
    roster: &Roster,
    spec: &Spec,
    view: &View,
    details: Option<Vec<Detail>>,
) -> Vec<Detail> {
    if view.role == Role::Outsider {
        return Vec::new();
    }
    let flag = |is_set: bool| if is_set { "yes" } else { "" }.to_owned();
    let vote = view.voted_for.map_or("none", |chosen| roster.name(chosen));
    let matched = view.matched.iter();
    let mut matched = matched.map(|(id, index)| format!("{} {index}", roster.name(*id)));
    let mut reads = view.reads.iter().map(|read| {
        let stage = read.confirmed.map(|index| format!("at index {index}"));
        let stage = stage.unwrap_or_else(|| "unconfirmed".to_owned());
        format!("{} {stage}", roster.request_id(read.request.id))
    });
    let leases = |leases: &[LeaseId]| {
        let words = leases.iter();
        let mut words = words.map(|lease| format!("lease {} of term {}", lease.round, lease.term));
        words.join(", ")
    };
    let snapshot = view.log.snapshot.as_ref().map(|snapshot| {
        let contents = [
            roster.config(&snapshot.config),
            machine(roster, spec, &snapshot.machine),
        ];
        contents.iter().filter(|part| !part.is_empty()).join("; ")
    });
    let mut rows = vec![
        ("role", view.role.to_string()),
        ("term", view.term.to_string()),
        ("vote", vote.to_owned()),
        ("log", roster.log(&view.log)),
        ("snapshot", snapshot.unwrap_or_default()),
        ("commit index", view.commit.to_string()),
        ("applied", view.applied.to_string()),
        ("state machine", machine(roster, spec, &view.machine)),
        ("configuration", roster.config(&view.config)),
        ("votes counted", roster.list(view.votes.iter())),
        ("reads waiting", reads.join(", ")),
        ("lease running", leases(view.lease.as_slice())),
        ("promised not to vote", leases(&view.promises)),
        ("handing over", flag(view.handing_over)),
        ("has lost its disk", flag(view.wipes > 0)),
        ("forced into a new cluster", flag(view.forced)),
        ("partitioned", flag(view.cut)),
        ("match index", matched.join(", ")),
    ];
    rows.extend(
        spec.upgrade
            .as_ref()
            .map(|_| ("release", view.release().to_owned())),
    );
    let own = roster.own_words(view);
    rows.extend((!own.is_empty()).then(|| ("own state", own.join(", "))));
    rows.extend(details.into_iter().flatten());
    if rows.iter().all(|(name, _)| *name != "log on disk") {
        rows.push(("log on disk", roster.log(view.durable_log())));
    }
    rows
}

/// Empty if the spec has no use for a state machine, and nothing has changed it.
fn machine(roster: &Roster, spec: &Spec, machine: &Machine) -> String {
    let is_used = spec.has_clients() || *machine != Machine::default();
    let keys = (0..spec.bounds.keys).filter(|_| is_used).map(Key);
    let values = keys.map(|key| format!("{key}={}", machine.values[key]));
    let records = machine.records.iter().map(|(id, record)| {
        let outcome = roster.outcome(record.outcome);
        format!("{} gave {outcome}", roster.request_id(*id))
    });
    let expired = machine.expired.iter().map(|(client, number)| {
        format!("{}'s records expired up to {number}", roster.name(*client))
    });
    let outbox = machine.outbox.iter().map(|(id, intent)| {
        let stage = match intent {
            Intent::Open(owners) => format!("open, under owner {owners}"),
            Intent::Done => "done".to_owned(),
            Intent::Uncertain => "uncertain".to_owned(),
        };
        format!("the effect of {} is {stage}", roster.request_id(*id))
    });
    values
        .chain(records)
        .chain(expired)
        .chain(outbox)
        .join(", ")
}

/// The message with this `cause`. `delivery` is the input that delivers it, as a trace stores that.
pub(crate) fn message(
    run: &Inspection,
    to: ServerId,
    cause: &Cause,
    delivery: Option<&Value>,
) -> Message {
    let Inspection { trace, roster, .. } = run;
    let term = cause
        .term
        .map(|term| format!(" for term {}", trace.term_number(term)));
    let termless = Cause {
        term: None,
        ..cause.clone()
    };
    let whole = delivery.and_then(|input| input.pointer("/deliver/message"));
    Message {
        to: roster.name(to).to_owned(),
        summary: roster.describe_cause(&termless) + &term.unwrap_or_default(),
        fields: whole.map(|message| fields(roster, message)),
    }
}

/// "append {commit 0, entries [term 1], prev {index 0, term 0}}, term 1", for a message of any protocol.
fn fields(roster: &Roster, value: &Value) -> String {
    let Value::Object(object) = value else {
        return field(roster, value);
    };
    // An adapter's message is stored with a blank recipient, since the step names that.
    let is_blank = |key: &str| key == "to" && object.contains_key("about");
    let named = |(key, value): (&String, &Value)| match WRAPPERS.contains(&key.as_str()) {
        true => fields(roster, value),
        false => format!("{key} {}", field(roster, value)),
    };
    let shown = object.iter().filter(|(key, _)| !is_blank(key));
    shown.map(named).join(", ")
}

fn field(roster: &Roster, value: &Value) -> String {
    known(roster, value).unwrap_or_else(|| match value {
        Value::Object(_) => format!("{{{}}}", fields(roster, value)),
        Value::Array(items) => {
            format!(
                "[{}]",
                items.iter().map(|item| field(roster, item)).join("; ")
            )
        }
        Value::String(word) => word.clone(),
        Value::Null => "none".to_owned(),
        plain => plain.to_string(),
    })
}

/// The words that stories have for `value`, if it is of a type that they know.
fn known(roster: &Roster, value: &Value) -> Option<String> {
    let is_actor = |id: ServerId| id.index() < roster.names.len();
    if let Some(text) = value.as_str() {
        // An adapter writes server 2 as "@2".
        let id = ServerId(text.strip_prefix('@')?.parse().ok()?);
        return is_actor(id).then(|| roster.name(id).to_owned());
    }
    value.as_object()?;
    let request_id = |id: RequestId| is_actor(id.client).then(|| roster.request_id(id));
    let request = |request: Request| {
        let command = roster.command(request.command);
        Some(format!("{} ({command})", request_id(request.id)?))
    };
    None.or_else(|| Some(roster.entry(&Entry::deserialize(value).ok()?)))
        .or_else(|| Some(roster.config(&Config::deserialize(value).ok()?)))
        .or_else(|| request(Request::deserialize(value).ok()?))
        .or_else(|| request_id(RequestId::deserialize(value).ok()?))
        .or_else(|| Some(roster.outcome(Outcome::deserialize(value).ok()?)))
}
