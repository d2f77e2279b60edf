//! The actors around the cluster.

mod client;
mod service;
mod worker;

pub use client::{Client, ClientTimer};
pub use service::{EffectMessage, Service};
pub use worker::Worker;
