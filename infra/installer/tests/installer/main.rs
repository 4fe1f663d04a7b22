//! The whole installer, against an account that is held in memory and can fail at any call.

#![cfg(test)]

mod account;
mod choices;
mod convergence;
mod every_step;
mod interruptions;
mod keys;
mod operator;
mod planning;
mod refusal;
mod releases;
mod services;
