//! What the days that run GPT-2 have in common. It has no kernels: those are the days' own.
//!
//! A [`Model`] is a set of weights on the host, seeded or stored. [`Choice`] finds the one that the user names, with its
//! [`Tokenizer`], and [`reference`] says what it should compute.

mod choice;
mod config;
mod hub;
mod model;
pub mod reference;
mod stored;
mod tokenizer;

pub use self::{
    choice::{Choice, Chosen, FLAGS_OF_STEPS},
    config::{Config, VOCABULARY},
    model::{Model, transposed},
    tokenizer::{TextStream, Tokenizer},
};
