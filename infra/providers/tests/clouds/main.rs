//! Each provider against a server on loopback: moto for AWS, and stand-ins for the others.
#![cfg(test)]

mod aws;
mod aws_moto;
mod aws_quirks;
mod every_call;
mod gcp;
mod gcp_failures;
mod gcp_project;
mod installation;
mod stand_in;
mod tailscale;
