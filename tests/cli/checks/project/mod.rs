//! What an AppProject permits and refuses.

mod allowlist_example;
mod causes;
mod controls;
mod gates;
mod served;
