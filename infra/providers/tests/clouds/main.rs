//! Each provider against a server on loopback: moto for AWS, and stand-ins for the others.
#![cfg(test)]

mod every_call;
mod installation;
mod stand_in;
mod tailscale;
