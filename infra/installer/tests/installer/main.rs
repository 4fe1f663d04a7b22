//! The whole installer, against an account that is held in memory and can fail at any call.

#![cfg(test)]

mod account;
mod convergence;
mod every_step;
mod operator;
mod planning;
mod releases;
