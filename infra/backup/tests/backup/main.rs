//! Backups of an in-memory account, and restores into one.
#![cfg(test)]

mod cloud;
mod consistency;
mod d1;
mod entries;
mod exactness;
mod folder;
mod restore;
