//! A running `argoplan serve`, on a free port of loopback.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::support::Sandbox;

/// Dropping this stops the server.
pub struct Served {
    pub url: String,
    pub child: Child,
}

impl Served {
    /// Keeps its store in `served/` of the sandbox, and its standard error in `served.log`.
    pub fn start(sandbox: &Sandbox, flags: &str) -> Self {
        let mut command = sandbox.command(&format!("serve --listen 127.0.0.1:0 --dir served {flags}"));
        command.stdout(Stdio::piped()).stderr(File::create(sandbox.path("served.log")).unwrap());
        let mut served = Self { url: String::new(), child: command.spawn().unwrap() };
        BufReader::new(served.child.stdout.as_mut().unwrap()).read_line(&mut served.url).unwrap();
        assert!(served.url.starts_with("http://127.0.0.1:"), "{}", sandbox.read("served.log"));
        served.url.pop();
        served
    }

    /// A sandbox whose commands go to a new server, with an organization and a key.
    pub fn with_sandbox(flags: &str) -> (Self, Sandbox) {
        let sandbox = Sandbox::new().env("AKUITY_API_KEY_ID", "key-id").env("AKUITY_API_KEY_SECRET", "key-secret");
        let served = Self::start(&sandbox, flags);
        let sandbox = sandbox
            .env("AKUITY_SERVER_URL", &served.url)
            .env("AKUITY_ORGANIZATION_NAME", "example")
            .env("ARGOPLAN_PAUSE_SCALE", "0.02");
        (served, sandbox)
    }

    /// The same with the instance `prod`, to which a file of this name and content has been applied.
    #[track_caller]
    pub fn holding(file: &str, content: &str) -> (Self, Sandbox) {
        let (served, sandbox) = Self::with_sandbox("--instance prod");
        sandbox.write(file, content).run(&format!("apply prod -f {file}")).exits(0);
        (served, sandbox)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}
