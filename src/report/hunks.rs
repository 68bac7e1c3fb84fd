//! The hunks of a unified diff.

use std::time::{Duration, Instant};

use similar::algorithms::{Capture, Compact, Replace, myers};
use similar::group_diff_ops;
use similar::udiff::UnifiedHunkHeader;

/// The time limit for diffing one object. After it, the diff is still correct but may not be minimal.
const EFFORT: Duration = Duration::from_secs(2);

const CONTEXT_LINES: usize = 3;

/// Calls Myers' algorithm by name, because `TextDiff` compiles every algorithm and adds a tenth to argoplan's code.
pub fn hunks(before: &str, after: &str) -> String {
    let [old, new] = [before, after].map(|text| Vec::from_iter(text.split_terminator('\n')));
    let mut edits = Compact::new(Replace::new(Capture::new()), &old, &new);
    let Ok(()) =
        myers::diff_deadline(&mut edits, &old, 0..old.len(), &new, 0..new.len(), Some(Instant::now() + EFFORT));
    let mut text = String::new();
    for hunk in group_diff_ops(edits.into_inner().into_inner().into_ops(), CONTEXT_LINES) {
        text += &format!("{}\n", UnifiedHunkHeader::new(&hunk));
        for line in hunk.iter().flat_map(|edit| edit.iter_changes(&old, &new)) {
            text += &format!("{}{}\n", line.tag(), line.value());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::hunks;

    /// The expected texts are those of GNU `diff -u`.
    #[test]
    fn hunks_are_those_of_diff() {
        let lines = |words: &str| words.replace('|', "\n") + "\n";
        let (before, after) = (lines("a|b|c|d|e|f|g|h|i|j|k|l"), lines("a|B|c|d|e|f|g|h|i|j|k|l|m"));
        assert_eq!(hunks(&before, &after), lines("@@ -1,5 +1,5 @@| a|-b|+B| c| d| e|@@ -10,3 +10,4 @@| j| k| l|+m"));
        assert_eq!(hunks("", "a\n"), "@@ -0,0 +1 @@\n+a\n");
        assert_eq!(hunks(&before, &before), "");
        assert_eq!(hunks("", ""), "");
    }
}
