//! The replicated state machine: a few keys, a record of each request (thesis §6.3), and an outbox.

use crate::{Command, Intent, Key, Machine, Outcome, Payload, Record, Request};

/// Applies one entry, and gives the outcome if it is a client's request.
pub type StateMachine = fn(&mut Machine, &Payload) -> Option<Outcome>;

/// A request runs at most once, because its result is recorded in the very step that runs it, and a
/// request whose record may have expired is refused.
pub fn apply(machine: &mut Machine, payload: &Payload) -> Option<Outcome> {
    match *payload {
        Payload::Blank | Payload::Config(_) => {}
        Payload::Value(value) => machine.values[Key(0)] = value,
        Payload::Expiry => {
            // In rising order, so each client is left with its highest.
            let records = std::mem::take(&mut machine.records);
            machine
                .expired
                .extend(records.into_keys().map(|id| (id.client, id.number)));
        }
        Payload::Request(request) => return Some(run_once(machine, request)),
    }
    None
}

fn run_once(machine: &mut Machine, request @ Request { id, command }: Request) -> Outcome {
    match machine.records.get(&id) {
        // A read changes nothing, so it needs no record.
        _ if command.is_read() => run(machine, request),
        Some(record) if record.command == command => record.outcome,
        Some(_) => Outcome::Conflict,
        None if machine
            .expired
            .get(&id.client)
            .is_some_and(|&highest| id.number <= highest) =>
        {
            Outcome::Expired
        }
        None => {
            let outcome = run(machine, request);
            machine.records.insert(id, Record { command, outcome });
            *machine.runs.entry(id).or_default() += 1;
            outcome
        }
    }
}

fn run(machine: &mut Machine, Request { id, command }: Request) -> Outcome {
    match command {
        Command::Get(key) => return Outcome::Value(machine.values[key]),
        Command::Put(key, value) => machine.values[key] = value,
        Command::Add(key) => {
            machine.values[key] += 1;
            return Outcome::Value(machine.values[key]);
        }
        Command::Order => drop(machine.outbox.insert(id, Intent::Open(0))),
        Command::Claim(intent) => {
            if let Some(Intent::Open(owners)) = machine.outbox.get_mut(&intent) {
                *owners += 1;
                return Outcome::Claimed(*owners);
            }
        }
        // Only the latest owner may settle.
        Command::Settle {
            intent,
            generation,
            certain,
        } => {
            if machine.outbox.get(&intent) == Some(&Intent::Open(generation)) {
                machine.outbox.insert(
                    intent,
                    if certain {
                        Intent::Done
                    } else {
                        Intent::Uncertain
                    },
                );
            }
        }
    }
    Outcome::Done
}
