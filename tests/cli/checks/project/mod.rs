//! What an AppProject permits and refuses.

mod allowlist_example;
mod causes;
mod loosening;
mod permissions;
mod served;
