use std::process::ExitCode;

/// Reading manifests is mostly small allocations, on all cores at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    argoplan::run()
}
