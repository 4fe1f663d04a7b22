#![cfg(test)]

mod limits;
mod protocol;
mod reach;
mod scene;
mod tools;
mod webhooks;
