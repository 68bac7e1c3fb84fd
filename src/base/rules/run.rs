//! Failures of the run itself.

rules! {
    USAGE = "run/usage", Error, Never {
        summary: "The command line is invalid.",
        reason: "A flag or an argument is unknown, missing or malformed.",
        fix: "See argoplan --help, or the command's own --help.",
    }
    FAILED = "run/failed", Error, Never {
        summary: "The command could not be carried out.",
        reason: "A setting is missing, a file could not be read or written, or the target returned an error or no response.",
        fix: "Fix the problem that the message names, then run the command again. Running it again is always safe.",
    }
}
