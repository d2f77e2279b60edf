//! What clients, workers and outside services do.

use crate::{Change, Roster, What};

impl Roster {
    pub(super) fn outsider_deeds(&self, change: &Change) -> Vec<String> {
        let from = change.cause.from.map_or("", |from| self.name(from));
        let deed = match change.cause.what {
            What::Invoke { request } => {
                return vec![format!(
                    "sends {} as request {}",
                    self.command(request.command),
                    request.id.number
                )];
            }
            What::Retry => return vec!["times out and sends its request again".to_owned()],
            What::GiveUp { request } => {
                format!("stops waiting for its {}", self.command(request.command))
            }
            What::Answer { request, outcome } => format!(
                "hears {} from {from} for its {}",
                self.outcome(outcome),
                self.command(request.command)
            ),
            What::Restart => "crashes and restarts".to_owned(),
            What::Intent { effect } => {
                format!(
                    "hears from {from} of the effect that {} orders",
                    self.request_id(effect)
                )
            }
            What::Call { generation, .. } if change.took_effect => {
                format!("carries out the effect for owner {generation}")
            }
            What::Call { generation, .. } => {
                format!("gets owner {generation}'s call and does nothing new")
            }
            What::Lookup { .. } => "looks the effect up".to_owned(),
            What::ServiceReply { done, .. } => {
                format!(
                    "hears that the effect has {}happened",
                    if done { "" } else { "not " }
                )
            }
            _ => format!("receives {}", self.describe_cause(&change.cause)),
        };
        let next = change
            .sent
            .first()
            .and_then(|(_, message)| match message.what {
                What::Request { request } => Some(format!(
                    "sends the cluster \"{}\"",
                    self.command(request.command)
                )),
                What::Call { generation, .. } => {
                    Some(format!("calls the service as owner {generation}"))
                }
                What::Lookup { .. } => {
                    Some("asks the service whether an earlier owner got through".to_owned())
                }
                _ => None,
            });
        [deed].into_iter().chain(next).collect()
    }
}
