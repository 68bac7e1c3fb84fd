//! The tokens of a project's roles.
//!
//! Argo CD lists each token that it issues in `spec.roles[].jwtTokens` and in `status.jwtTokensByRole`. It accepts the
//! tokens of the status, and merges the two lists whenever argocd-server writes the project.

use crate::base::value::Value;
use crate::model::{Kind, Object};

const TOKENS: &str = "jwtTokens";

/// The declared project with the live tokens of its roles. A role that states its own list gains only those that Argo
/// CD would put back.
pub fn with_issued(declared: &Object, live: Option<&Object>) -> Object {
    let has_tokens = |live: &&Object| live.kind() == Kind::AppProject && roles(live.value()).any(has_tokens);
    let Some(live) = live.filter(has_tokens) else { return declared.clone() };
    let mut manifest = declared.value().clone();
    for role in roles_mut(&mut manifest) {
        let (stated, issued) = (role[TOKENS].items(), tokens_of(live.value(), role));
        let stays = |token: &&Value| role[TOKENS].is_null() || has(stated, token) || has(accepted(live, role), token);
        let added = stated.iter().filter(|token| !has(issued, token));
        let tokens: Value = issued.iter().filter(stays).chain(added).cloned().collect();
        if !tokens.is_empty() {
            role.set(&[TOKENS], tokens);
        }
    }
    declared.with_value(manifest)
}

/// For each role whose stated list lacks tokens that Argo CD accepts: its position, and when those were issued.
pub fn unlisted(declared: &Object, live: &Object) -> Vec<(usize, Vec<i64>)> {
    let unlisted = |(index, role): (usize, &Value)| {
        let stated = role[TOKENS].as_list()?;
        let missing = accepted(live, role).iter().filter(|token| !has(stated, token));
        Some((index, Vec::from_iter(missing.filter_map(|token| token["iat"].as_i64()))))
            .filter(|(_, times)| !times.is_empty())
    };
    roles(declared.value()).enumerate().filter_map(unlisted).collect()
}

/// Whether the newer project lists a token that the older one lacks. It may be one that somebody has revoked.
pub fn adds_any(old: &Value, new: &Value) -> bool {
    roles(new).any(|role| role[TOKENS].items().iter().any(|token| !has(tokens_of(old, role), token)))
}

pub fn remove_all(project: &mut Value) {
    roles_mut(project).iter_mut().for_each(|role| drop(role.remove(&[TOKENS])));
}

/// Leaves tokens only in the roles that both projects have, and only where they differ.
pub fn remove_unchanged(old: &mut Value, new: &mut Value) {
    if !roles(old).any(has_tokens) {
        return;
    }
    let (was, will_be) = (old.clone(), new.clone());
    for role in roles_mut(old) {
        if roles(&will_be).all(|other| other["name"] != role["name"] || other[TOKENS] == role[TOKENS]) {
            role.remove(&[TOKENS]);
        }
    }
    for role in roles_mut(new).iter_mut().filter(|role| tokens_of(&was, role) == role[TOKENS].items()) {
        role.remove(&[TOKENS]);
    }
}

fn roles(project: &Value) -> impl Iterator<Item = &Value> {
    project["spec"]["roles"].items().iter()
}

fn roles_mut(project: &mut Value) -> &mut [Value] {
    project.get_mut(&["spec", "roles"]).map_or(&mut [], Value::items_mut)
}

fn has_tokens(role: &Value) -> bool {
    !role[TOKENS].is_empty()
}

/// The tokens of the project's role that has the same name.
fn tokens_of<'a>(project: &'a Value, role: &Value) -> &'a [Value] {
    roles(project).find(|other| other["name"] == role["name"]).map_or(&[], |other| other[TOKENS].items())
}

fn accepted<'a>(live: &'a Object, role: &Value) -> &'a [Value] {
    live.value()["status"]["jwtTokensByRole"][role["name"].text()]["items"].items()
}

/// Argo CD gives a token that has no id its time of issue as one.
fn has(tokens: &[Value], token: &Value) -> bool {
    let id = |token: &Value| match token["id"].text() {
        "" => token["iat"].to_json(),
        id => id.to_owned(),
    };
    tokens.iter().any(|other| other["iat"] == token["iat"] && id(other) == id(token))
}
