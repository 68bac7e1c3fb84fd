use std::process::ExitCode;

/// Reading manifests is mostly small allocations, on all cores at once.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // A bug must end with exit code 2, "could not run", also in a build that cannot unwind.
    if cfg!(panic = "abort") {
        let print = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            print(panic);
            std::process::exit(2);
        }));
    }
    argoplan::run()
}
