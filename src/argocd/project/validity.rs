//! What Argo CD's own API refuses in an AppProject. The messages are Argo CD's.

use std::collections::HashSet;

use super::{Flaw, item_path};
use crate::base::value::{FieldPath, Value};
use crate::lang::go::glob::Glob;
use crate::lang::go::time::parse_duration;

const ROLE_RESOURCES: [&str; 6] = ["applications", "applicationsets", "repositories", "exec", "logs", "clusters"];
const ACTIONS: [&str; 7] = ["get", "create", "update", "delete", "sync", "override", "*"];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];

pub fn flaws(project: &str, spec: &Value) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    let mut repeats = |list: &str, noun, key: &dyn Fn(&Value) -> String| {
        flaws.extend(duplicates(&FieldPath::from("spec").key(list), &spec[list], noun, key));
    };
    let text = |item: &Value| item.text().to_owned();
    let place = |item: &Value, cluster| format!("{}/{}", item[cluster].text(), item["namespace"].text());
    repeats("sourceRepos", "source repository", &text);
    repeats("sourceNamespaces", "source namespace", &text);
    repeats("destinations", "destination", &|item| {
        place(item, if item["server"].text().is_empty() { "name" } else { "server" })
    });
    repeats("destinationServiceAccounts", "destinationServiceAccount", &|item| place(item, "server"));
    repeats("roles", "role", &|role| text(&role["name"]));
    repeats("syncWindows", "sync window", &window_identity);

    let items =
        |list: &'static str| spec[list].items().iter().enumerate().map(move |(i, item)| (item_path(list, i), item));
    let refuses_all = "remove it: what is not listed is refused anyway";
    for (field, _) in items("sourceRepos").filter(|(_, entry)| entry.text() == "!*") {
        flaws.push(Flaw::new(field, "source repository has an invalid format, '!*'", refuses_all));
    }
    for (field, entry) in items("destinations") {
        for key in ["name", "server", "namespace"].into_iter().filter(|key| entry[key].text() == "!*") {
            flaws.push(Flaw::new(field.key(key), format!("{key} has an invalid format, '!*'"), refuses_all));
        }
    }
    flaws.extend(items("roles").flat_map(|(field, role)| role_flaws(project, &field, role)));
    flaws.extend(items("syncWindows").filter_map(|(field, window)| window_flaw(field, window)));
    flaws.extend(items("destinationServiceAccounts").flat_map(|(field, entry)| account_flaws(&field, entry)));
    flaws
}

fn duplicates(field: &FieldPath, list: &Value, noun: &str, key: &dyn Fn(&Value) -> String) -> Vec<Flaw> {
    let mut seen = HashSet::new();
    let repeated = list.items().iter().map(key).enumerate().filter(|(_, key)| !seen.insert(key.clone()));
    let flaw =
        |(index, key)| Flaw::new(field.index(index), format!("{noun} '{key}' already added"), "remove the repeat");
    repeated.map(flaw).collect()
}

fn role_flaws(project: &str, field: &FieldPath, role: &Value) -> Vec<Flaw> {
    let name = role["name"].text();
    let text = |item: &Value| item.text().to_owned();
    let mut flaws = duplicates(&field.key("policies"), &role["policies"], "policy", &text);
    flaws.extend(duplicates(&field.key("groups"), &role["groups"], "group", &text));
    let is_inner = |character: char| character.is_ascii_alphanumeric() || "-_".contains(character);
    if name.is_empty() || !name.chars().all(is_inner) || name.trim_matches(['-', '_']) != name {
        let help = "use letters, digits, `-` and `_`, with a letter or a digit at each end";
        flaws.push(Flaw::new(field.key("name"), format!("invalid role name '{name}'"), help));
    }
    for (index, policy) in role["policies"].items().iter().map(Value::text).enumerate() {
        if let Some(reason) = policy_problem(project, name, policy) {
            let help = format!("a rule reads `p, proj:{project}:{name}, applications, get, {project}/*, allow`");
            let message = format!("invalid policy rule '{policy}': {reason}");
            flaws.push(Flaw::new(field.key("policies").index(index), message, help));
        }
    }
    for (index, group) in role["groups"].items().iter().map(Value::text).enumerate() {
        if let Some(reason) = group_problem(group) {
            let help = "write the group without spaces around it, and inside double quotes if it holds a comma";
            flaws.push(Flaw::new(field.key("groups").index(index), format!("group '{group}' {reason}"), help));
        }
    }
    flaws
}

fn policy_problem(project: &str, role: &str, policy: &str) -> Option<String> {
    let parts: Vec<&str> = policy.split(',').map(|part| part.trim_matches(' ')).collect();
    let ["p", subject, resource, action, object, effect] = parts[..] else {
        return Some("must be of the form: 'p, sub, res, act, obj, eft'".into());
    };
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"*_-.".contains(&byte))
    };
    let names = object.strip_prefix(project).and_then(|rest| rest.strip_prefix('/'));
    let expected = format!("proj:{project}:{role}");
    Some(if subject != expected {
        format!("policy subject must be: '{expected}', not '{subject}'")
    } else if !ROLE_RESOURCES.contains(&resource) {
        format!("project resource must be one of {}, not '{resource}'", ROLE_RESOURCES.join(", "))
    } else if !ACTIONS.contains(&action) && !["action/", "update/", "delete/"].iter().any(|verb| action.contains(verb))
    {
        format!("invalid action '{action}'")
    } else if !names.is_some_and(|names| names.splitn(2, '/').all(is_name)) {
        format!("object must be of form '{project}/*' or '{project}[/<NAMESPACE>]/<APPNAME>', not '{object}'")
    } else if !["allow", "deny"].contains(&effect) {
        "effect must be: 'allow' or 'deny'".into()
    } else {
        return None;
    })
}

fn group_problem(group: &str) -> Option<&'static str> {
    let quoted = group.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let name = quoted.unwrap_or(group.trim());
    let problems = [
        (quoted.is_none() && name.contains(','), "must be quoted"),
        (name.is_empty(), "is empty"),
        (name.contains(['"', '\n', '\r', '\t']), "contains invalid characters"),
        (group != group.trim(), "has a leading or trailing space"),
    ];
    problems.into_iter().find(|(applies, _)| *applies).map(|(_, problem)| problem)
}

fn window_identity(window: &Value) -> String {
    let texts = ["kind", "schedule", "duration", "timeZone"].map(|key| window[key].text().to_owned());
    let lists = ["applications", "namespaces", "clusters"]
        .map(|key| if window[key].is_empty() { String::new() } else { format!("{key} {}", window[key].to_json()) });
    let operator = (window["andOperator"].as_bool() == Some(true)).then(|| "andOperator".to_owned());
    texts.into_iter().chain(lists).chain(operator).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

fn window_flaw(field: FieldPath, window: &Value) -> Option<Flaw> {
    let [kind, schedule, duration] = ["kind", "schedule", "duration"].map(|key| window[key].text());
    Some(if !["allow", "deny"].contains(&kind) {
        Flaw::new(field.key("kind"), format!("kind '{kind}' mismatch: can only be allow or deny"), "use one of the two")
    } else if !is_schedule(schedule) {
        let help = "write five cron fields, such as `0 22 * * 1-5`; days of the week run from 0 to 6";
        Flaw::new(field.key("schedule"), format!("cannot parse schedule '{schedule}'"), help)
    } else if parse_duration(duration).is_none() {
        let help = "write hours, minutes or seconds, such as `24h` or `1h30m`";
        Flaw::new(field.key("duration"), format!("cannot parse duration '{duration}'"), help)
    } else if window["description"].text().len() > 255 {
        Flaw::new(field.key("description"), "description must not exceed 255 characters", "shorten it")
    } else if ["applications", "namespaces", "clusters"].iter().all(|key| window[key].is_empty()) {
        let message =
            format!("window '{kind}':'{schedule}':'{duration}' requires one of application, cluster or namespace");
        Flaw::new(field, message, "add `applications: ['*']` to cover them all")
    } else {
        return None;
    })
}

fn is_schedule(schedule: &str) -> bool {
    let bounds: [(u32, u32, &[&str]); 5] = [(0, 59, &[]), (0, 23, &[]), (1, 31, &[]), (1, 12, &MONTHS), (0, 6, &DAYS)];
    let is_zone = |word: &&str| word.starts_with("TZ=") || word.starts_with("CRON_TZ=");
    let fields: Vec<&str> = schedule.split_whitespace().skip_while(is_zone).collect();
    fields.len() == bounds.len()
        && fields.iter().zip(bounds).all(|(field, (least, most, names))| {
            let number = |text: &str| {
                let named = (least..).zip(names).find(|(_, name)| name.eq_ignore_ascii_case(text));
                named.map(|(number, _)| number).or(text.parse().ok()).filter(|number| (least..=most).contains(number))
            };
            field.split(',').filter(|range| !range.is_empty()).all(|range| {
                let (range, step) = range.split_once('/').unwrap_or((range, "1"));
                let (from, to) = range.split_once('-').unwrap_or((range, range));
                let is_ordered = number(from).zip(number(to)).is_some_and(|(from, to)| from <= to);
                (is_ordered || matches!(from, "*" | "?")) && step.parse::<u32>().is_ok_and(|step| step > 0)
            })
        })
}

fn account_flaws(field: &FieldPath, entry: &Value) -> Vec<Flaw> {
    let flaw =
        |key, help| Flaw::new(field.key(key), format!("{key} has an invalid format, '{}'", entry[key].text()), help);
    let is_bad_glob =
        |key: &&str| entry[key].text().contains('!') || Glob::new(entry[key].text()).malformed().is_some();
    let globs =
        ["server", "namespace"].into_iter().filter(is_bad_glob).map(|key| flaw(key, "write a glob without `!`"));
    let account = entry["defaultServiceAccount"].text();
    let is_bad_account = account.trim_matches(' ').is_empty() || account.contains(|c| "!*[]{}\\/".contains(c));
    globs.chain(is_bad_account.then(|| flaw("defaultServiceAccount", "write `NAME` or `NAMESPACE:NAME`"))).collect()
}
