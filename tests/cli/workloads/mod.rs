//! Repositories, and what Applications deploy from them.

mod deployed;
