//! The whole installer, against an account that is held in memory and can fail at any call.

#![cfg(test)]

mod account;
mod choices;
mod config_file;
mod convergence;
mod every_step;
mod extensions;
mod interruptions;
mod keys;
mod operator;
mod planning;
mod providers;
mod refusal;
mod releases;
mod services;
