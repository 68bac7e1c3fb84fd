//! What holds for every command.

mod secrets;
