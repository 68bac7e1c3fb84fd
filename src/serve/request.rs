//! Parses the body of a write request into objects.

use super::directory::IdType;
use super::protojson::{self, Message, mistyped};
use super::status::{Answer, Status};
use crate::akuity::stored_policy::manifests_of_stored;
use crate::akuity::wire::{Holds, PRUNE_ALL, PRUNE_TYPES, SLOTS, Slot};
use crate::base::secret::{PLACEHOLDER, decode_base64};
use crate::base::value::{Value, value};
use crate::model::SECRET_TYPE_LABEL;
use crate::model::{Category, InstanceScope, Kind, Object, State};
use crate::plan::normal::akuity::IGNORED_CLUSTER_FIELDS;
use crate::plan::normal::settings::PLATFORM_KEYS;

/// What the prune types from number 2 on cover.
const NUMBERED: [Category; 9] = [
    Category::Clusters,
    Category::RepoCredentials,
    Category::Plugins,
    Category::Applications,
    Category::ApplicationSets,
    Category::Projects,
    Category::ImageUpdaters,
    Category::ManagedSecrets,
    Category::Policies,
];

pub struct Request {
    pub id_type: IdType,
    pub workspace_id: String,
    pub sent: State,
    pub prunes: Vec<Category>,
    pub deleted_credentials: Vec<String>,
}

impl Request {
    /// `POST …/apply`.
    pub fn of_apply(body: &[u8]) -> Answer<Self> {
        let mut message = Message::parse(body)?;
        let id_type = protojson::id_type(&protojson::enum_word("idType", &message.take("idType"))?)?;
        let mut request = Self::addressed(&mut message, id_type)?;
        message.flag("pruneClusters").and(message.flag("pruneRepoCredentialSecrets"))?;
        for word in message.list("pruneResourceTypes")? {
            request.prunes.extend(pruned_by(&protojson::enum_word("pruneResourceTypes", &word)?)?);
        }
        let field = "deleteRepoCredentialSecretNames";
        for name in message.list(field)? {
            request.deleted_credentials.push(name.as_str().ok_or_else(|| mistyped(field, "a string", &name))?.into());
        }
        for slot in &SLOTS {
            if slot.is_list() {
                for (index, manifest) in message.list(slot.field)?.iter().enumerate() {
                    request.add(slot, &format!("{}[{index}]", slot.field), manifest)?;
                }
            } else if let Some(manifest) = Some(message.take(slot.field)).filter(|it| !is_unset(it)) {
                request.add(slot, slot.field, &manifest)?;
            }
        }
        message.finish().map(|()| request)
    }

    /// `PUT …/admission-policies`, which replaces the whole set.
    pub fn of_policies(body: &[u8]) -> Answer<Self> {
        let mut message = Message::parse(body)?;
        let mut request = Self { prunes: vec![Category::Policies], ..Self::addressed(&mut message, IdType::Id)? };
        for (index, stored) in message.list("admissionPolicies")?.iter().enumerate() {
            let place = format!("admissionPolicies[{index}]");
            check_stored_form(&place, stored)?;
            for manifest in manifests_of_stored(&protojson::through_struct(stored)) {
                request.insert(&place, Object::new(manifest, &InstanceScope::akuity(), None))?;
            }
        }
        message.finish().map(|()| request)
    }

    fn addressed(message: &mut Message, id_type: IdType) -> Answer<Self> {
        // The path overrides these.
        message.text("organizationId").and(message.text("id"))?;
        let workspace_id = message.text("workspaceId")?;
        Ok(Self { id_type, workspace_id, sent: State::default(), prunes: Vec::new(), deleted_credentials: Vec::new() })
    }

    fn add(&mut self, slot: &Slot, place: &str, manifest: &Value) -> Answer<()> {
        manifest.as_map().ok_or_else(|| mistyped(place, "an object", manifest))?;
        if let Some(fault) = fault(slot, manifest) {
            return Err(Status::invalid(format!("{place}: {fault}")));
        }
        let object = Object::new(as_taken(slot, protojson::through_struct(manifest)), &InstanceScope::akuity(), None);
        match Slot::of(&object) {
            Some(own) if own.field != slot.field => {
                Err(Status::invalid(format!("{place}: {object} belongs in {}", own.field)))
            }
            _ => self.insert(place, object),
        }
    }

    fn insert(&mut self, place: &str, object: Object) -> Answer<()> {
        if object.name().is_empty() {
            return Err(Status::invalid(format!("{place}: the {} has no name", object.kind_name())));
        }
        self.sent.insert(object).map_or(Ok(()), |twin| Err(Status::invalid(format!("{place}: {twin} is sent twice"))))
    }
}

fn is_unset(manifest: &Value) -> bool {
    manifest.is_null() || manifest.as_map().is_some_and(|fields| fields.is_empty())
}

fn pruned_by(word: &str) -> Answer<Vec<Category>> {
    let by_name = PRUNE_TYPES.iter().find(|(_, name)| *name == word).map(|(category, _)| category);
    let by_number = || NUMBERED.get(word.parse::<usize>().ok()?.checked_sub(2)?);
    match (word, by_name.or_else(by_number)) {
        (_, Some(category)) => Ok(vec![*category]),
        (PRUNE_ALL | "1", _) => Ok(NUMBERED.into()),
        ("PRUNE_RESOURCE_TYPE_UNSPECIFIED" | "0", _) => Ok(Vec::new()),
        _ => Err(Status::invalid(format!("invalid value for enum field pruneResourceTypes: {word:?}"))),
    }
}

fn check_stored_form(place: &str, stored: &Value) -> Answer<()> {
    let named = |value: &Value| {
        let mut message = Message::new(place, value)?;
        message.text("name")?;
        message.take("spec");
        Answer::Ok(message)
    };
    let mut policy = named(stored)?;
    if !matches!(protojson::enum_word("type", &policy.take("type"))?.as_str(), "ADMISSION_POLICY_TYPE_VALIDATING" | "1")
    {
        return Err(Status::invalid(format!("{place}: type must be ADMISSION_POLICY_TYPE_VALIDATING")));
    }
    policy.list("bindings")?.iter().try_for_each(|binding| named(binding)?.finish())?;
    policy.finish()
}

/// Errors that must be found before the manifest's kind is overwritten and its secrets are sealed.
fn fault(slot: &Slot, manifest: &Value) -> Option<String> {
    let differs = |key: &str, wanted: &str| !manifest[key].is_null() && !["", wanted].contains(&manifest[key].text());
    let is_akuitys = matches!(slot.kind, Kind::AkuityInstance | Kind::Cluster | Kind::Plugin);
    let is_undecodable = |entry: &Value| entry.text() != PLACEHOLDER && decode_base64(entry.text()).is_none();
    match slot.kind {
        kind if differs("kind", kind.name()) => Some(format!("kind must be {}", kind.name())),
        kind if !is_akuitys && differs("apiVersion", kind.api_version()) => {
            Some(format!("apiVersion must be {}", kind.api_version()))
        }
        Kind::Secret if manifest["data"].entries().any(|(_, entry)| is_undecodable(entry)) => {
            Some("illegal base64 data in a value of data".into())
        }
        Kind::Cluster if manifest["spec"]["data"]["maintenanceModeExpiry"].as_str() == Some("") => {
            Some("invalid value for spec.data.maintenanceModeExpiry: it must be an RFC 3339 time".into())
        }
        _ => None,
    }
}

/// The field says what the manifest is, and the platform passes over what it sets itself.
fn as_taken(slot: &Slot, manifest: Value) -> Value {
    let mut manifest = slot.typed(manifest);
    match slot.holds {
        Holds::Named(name) => manifest.set(&["metadata"], value!({"name": name})),
        Holds::Credentials(label) => manifest.set(&["metadata", "labels", SECRET_TYPE_LABEL], label),
        Holds::Instance | Holds::List(_) => {}
    }
    if slot.holds == Holds::Named("argocd-cm") {
        PLATFORM_KEYS.iter().for_each(|key| drop(manifest.remove(&["data", key])));
    }
    if slot.kind == Kind::Cluster {
        IGNORED_CLUSTER_FIELDS.iter().for_each(|field| drop(manifest.remove(&["spec", "data", field])));
    }
    manifest
}
