//! The `ARGOCD_APP_*` variables, and how Argo CD expands them.

use super::Request;
use crate::lang::go::take_while;

#[derive(Default)]
pub struct Variables(Vec<(&'static str, String)>);

impl Variables {
    /// `revision` is the commit, or the chart's version.
    pub fn new(request: &Request, revision: &str) -> Self {
        let (application, source) = (request.application, request.source);
        let short = |length: usize| revision.chars().take(length).collect();
        let text = |text: Option<&str>| text.unwrap_or_default().to_owned();
        Self(vec![
            ("ARGOCD_APP_NAME", instance_name(request)),
            ("ARGOCD_APP_NAMESPACE", text(application.destination().namespace())),
            ("ARGOCD_APP_PROJECT_NAME", text(application.project().or(Some("default")))),
            ("ARGOCD_APP_REVISION", revision.to_owned()),
            ("ARGOCD_APP_REVISION_SHORT", short(7)),
            ("ARGOCD_APP_REVISION_SHORT_8", short(8)),
            ("ARGOCD_APP_SOURCE_REPO_URL", text(source.repo_url())),
            ("ARGOCD_APP_SOURCE_PATH", text(source.path())),
            ("ARGOCD_APP_SOURCE_TARGET_REVISION", text(source.revision())),
        ])
    }

    /// Replaces `$NAME` and `${NAME}`, as Argo CD's `Envsubst` does. An unknown name is empty, and `$$` is `$`.
    pub fn expand(&self, mut text: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            let (name, rest) = split_name(after);
            let known = self.0.iter().find(|(known, _)| *known == name).map(|(_, value)| value.as_str());
            expanded.extend([before, if name == "$" { name } else { known.unwrap_or_default() }]);
            text = rest;
        }
        expanded + text
    }
}

/// The Application's name, with `NAMESPACE_` before it outside Argo CD's own namespace.
pub fn instance_name(request: &Request) -> String {
    let name = request.application.name();
    match request.namespace {
        namespace if namespace.is_empty() || namespace == request.settings.argocd_namespace => name.to_owned(),
        namespace => format!("{namespace}_{name}"),
    }
}

/// Splits the text after a `$` as Go's `os.Expand` does. A `$` that stays as it is has the name `$`.
fn split_name(text: &str) -> (&str, &str) {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}').unwrap_or(("", braced));
    }
    if text.starts_with(|first: char| first.is_ascii_digit() || "*#$@!?-".contains(first)) {
        return text.split_at(1);
    }
    match take_while(text, |char| char.is_ascii_alphanumeric() || char == '_') {
        ("", rest) => ("$", rest),
        split => split,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_expand_as_in_go() {
        let variables = Variables(vec![("A", "web".to_owned())]);
        let cases = [
            ("$A-${A}x$Ax", "web-webx"),
            ("$$A $(A) $", "$A $(A) $"),
            ("$2a$10$abc.def", "a0.def"),
            ("a${}b${A:-y}c${d", "abcd"),
        ];
        for (text, expanded) in cases {
            assert_eq!(variables.expand(text), expanded);
        }
    }
}
