//! Failures of the run itself.

rules! {
    USAGE = "run/usage", Error, Never {
        summary: "The command line could not be understood.",
        reason: "A flag or an argument is unknown, missing or malformed.",
        fix: "See argoplan --help, or the command's own --help.",
    }
    FAILED = "run/failed", Error, Never {
        summary: "The command could not be carried out.",
        reason: "A setting is missing, a file could not be read or written, or the target did not answer as it should.",
        fix: "Follow the message, then run the command again. A rerun is always safe.",
    }
}
