//! Guesses from the name of a field, a parameter or a variable whether its value is a credential.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// Every name whose role is not `Plain`, and every text with a recognisable credential, contains one of these.
#[rustfmt::skip]
const HINTS: [&str; 43] = [
    "pass", "pw", "secret", "token", "key", "cred", "auth", "hook", "salt", "cookie", "recipient", "docker", "_pat",
    "kubeconfig", "stringdata", "existing", "bearer ", "connectionstring", "ghp_", "gho_", "ghs_", "ghu_", "ghr_",
    "glpat-", "gldt-", "glrt-", "xox", "xapp-", "sk_live_", "rk_live_", "hvs.", "aiza", "eyj", "glsa_", "curl ",
    "identified by", "$2a$", "$2b$", "$2y$", "@", "?", "telegram", "pagerduty",
];

/// A name that ends in one of these words only describes or locates a credential: `passwordFile`, `tokenTTL`.
#[rustfmt::skip]
const DESCRIPTORS: [&str; 56] = [
    "name", "names", "namespace", "file", "files", "filename", "path", "paths", "dir", "location", "url", "uri",
    "endpoint", "host", "port", "type", "kind", "id", "ids", "enabled", "create", "optional", "required", "ttl",
    "length", "size", "policy", "mode", "method", "format", "algorithm", "annotations", "labels", "mtime", "expiry",
    "expiration", "timeout", "seconds", "interval", "period", "audience", "issuer", "scope", "scopes", "prefix",
    "suffix", "provider", "store", "version", "connector", "job", "image", "field", "prompt", "lifetime", "duration",
];

/// Last words that leave a name's meaning as it is: `passwordHash`, `SECRET_KEY_BASE`.
#[rustfmt::skip]
const QUALIFIERS: [&str; 16] = [
    "value", "hash", "hashed", "bcrypt", "base", "b", "encoded", "string", "json", "plain", "plaintext", "pem", "raw",
    "old", "new", "previous",
];

/// Endings of names whose values are credentials, without separators.
#[rustfmt::skip]
const CREDENTIALS: [&str; 10] = [
    "password", "passwd", "passphrase", "token", "bindpw", "dockerconfig", "dockercfg", "erlangcookie",
    "accesskeysecret", "keydata",
];

/// `clientSecret` is a credential, while `tlsSecret` names a Secret.
#[rustfmt::skip]
const SECRET_VALUES: [&str; 14] = [
    "client", "cookie", "jwt", "shared", "signing", "session", "api", "consumer", "oauth", "hmac", "otp", "tsig", "rpc",
    "registration",
];
#[rustfmt::skip]
const SECRET_NAMES: [&str; 30] = [
    "pull", "pullsecret", "tls", "ssl", "cert", "certs", "certificate", "certificates", "ca", "bundle", "chain", "jks",
    "env", "vars", "from", "external", "sealed", "config", "configuration", "scripts", "password", "passwords",
    "credential", "credentials", "creds", "key", "token", "account", "kubeconfig", "volume",
];

/// `apiKey` is a credential, while `topologyKey` and `passwordKey` are not.
#[rustfmt::skip]
const KEY_VALUES: [&str; 10] = [
    "api", "access", "private", "license", "licence", "encryption", "signing", "fernet", "aes", "hmac",
];

/// `routingKey` is a credential for PagerDuty, and not for RabbitMQ.
#[rustfmt::skip]
const KEY_VALUES_OR_NAMES: [&str; 19] = [
    "master", "account", "service", "integration", "routing", "app", "application", "ssh", "client", "shared", "auth",
    "admin", "deploy", "session", "gossip", "subscription", "csrf", "consumer", "replicaset",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldRole {
    Plain,
    /// The field and those below it say where a credential is stored: `existingSecret`, `secretKeyRef`.
    Reference,
    /// A string value names a Secret, and a map value may contain a Secret's data: `tlsSecret`, `imagePullSecrets`.
    SecretName,
    /// Below a reference, `password` names the key of the Secret that has the password.
    KeyName,
    /// A credential only if the value looks generated: `key`, `auth`.
    Possible,
    /// A credential or the name of one: `secret`, `credentials`.
    Likely,
    /// `password`, `clientSecret`.
    Credential,
    /// Each entry is a credential: `passwords`, `serviceKeys`.
    Credentials,
    /// A map of credentials, or a list of names: `secrets`, `secretEnv`.
    SecretMap,
    /// The data of a Secret, whatever it looks like.
    SecretData,
    /// A URL whose path may be the credential, or settings that contain such a URL.
    Webhook,
    /// Each entry is such a URL.
    Webhooks,
}

/// A fast filter: without a hint, a name or a text needs no search for credentials.
pub fn has_hint(text: &str) -> bool {
    static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        // The texts are too short for a prefilter to pay.
        let finder = AhoCorasick::builder().ascii_case_insensitive(true).prefilter(false).build(HINTS);
        finder.expect("a few short words can be searched for")
    });
    FINDER.is_match(text)
}

impl FieldRole {
    pub fn of(name: &str) -> Self {
        if !has_hint(name) {
            return Self::Plain;
        }
        let all = words(name);
        let all: Vec<&str> = all.iter().map(String::as_str).collect();
        let words = &all[..all.iter().rposition(|word| !QUALIFIERS.contains(word)).map_or(0, |last| last + 1)];
        let Some((&last, before)) = words.split_last() else { return Self::Plain };
        let (joined, qualifier) = (words.concat(), before.last().copied().unwrap_or_default());
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let ends_in = |ending: &str, qualifiers: &[&str]| {
            joined.strip_suffix(ending).is_some_and(|rest| qualifiers.iter().any(|word| rest.ends_with(word)))
        };
        match last {
            "ref" | "refs" | "reference" => Self::Reference,
            _ if has(&["existing"]) && (has(&["secret", "secrets"]) || last == "key") => Self::Reference,
            // Annotations such as `example.com/auth-secret` name a Secret.
            _ if name.contains('/') && has(&["secret", "secrets"]) => Self::SecretName,
            "keys" if qualifier == "secret" => Self::Reference,
            "webhooks" => Self::Webhooks,
            "urls" if has(&["recipient", "webhook"]) => Self::Webhooks,
            "url" | "uri" | "webhook" if has(&["webhook", "hook"]) => Self::Webhook,
            _ if name.starts_with("service.webhook.") => Self::Webhook,
            _ if DESCRIPTORS.contains(&last) || (has(&["public", "pub"]) && has(&["key", "keys"])) => Self::Plain,
            _ if joined == "stringdata" => Self::SecretData,
            _ if CREDENTIALS.iter().any(|ending| joined.ends_with(ending)) => Self::Credential,
            "pwd" | "pw" | "rootpw" | "pat" => Self::Credential,
            "auth" if name.ends_with("_AUTH") => Self::Likely,
            _ if last.ends_with("pass")
                && !["bypass", "compass", "proxypass"].iter().any(|word| joined.ends_with(word)) =>
            {
                Self::Credential
            }
            "passwords" | "tokens" => Self::Credentials,
            "keys" if ["api", "service"].contains(&qualifier) => Self::Credentials,
            "secret" | "secrets" if SECRET_NAMES.contains(&qualifier) => Self::SecretName,
            _ if ends_in("secret", &SECRET_VALUES) => Self::Credential,
            "secrets" => Self::SecretMap,
            "env" | "envs" | "vars" | "variables" | "data" | "contents" | "values" if has(&["secret"]) => {
                Self::SecretMap
            }
            "key" if has(&["password", "token", "username", "user"]) => Self::Possible,
            "key" if has(&["encryption"]) && !has(&["secret"]) => Self::Credential,
            _ if ends_in("key", &KEY_VALUES) => Self::Credential,
            _ if ends_in("key", &KEY_VALUES_OR_NAMES) => Self::Likely,
            _ if ["secret", "secretkey", "authorization", "basicauth"]
                .iter()
                .any(|ending| joined.ends_with(ending)) =>
            {
                Self::Likely
            }
            "credentials" | "credential" | "creds" | "kubeconfig" | "salt" => Self::Likely,
            _ if has(&["password", "passwd"])
                || ["apitoken", "accesstoken", "authtoken", "apikey"].iter().any(|part| joined.contains(part)) =>
            {
                Self::Likely
            }
            _ if joined.ends_with("key") || has(&["auth", "token", "secret", "cookie", "keys", "connection"]) => {
                Self::Possible
            }
            _ => Self::Plain,
        }
    }

    /// The role of a field of a map that has this role.
    pub fn of_field(self, key: &str) -> Self {
        let own = Self::of(key);
        let is_variable = || key.contains('_') && !key.contains(char::is_lowercase);
        let is_descriptor =
            || words(key).last().is_some_and(|last| DESCRIPTORS.contains(&last.as_str())) && !is_variable();
        match (self, own) {
            (Self::SecretData, _) => Self::SecretData,
            (Self::Webhooks, Self::Plain) => Self::Webhook,
            (Self::Webhook, Self::Plain) if ["url", "uri", "address", "endpoint"].contains(&key) => Self::Webhook,
            (Self::Reference, Self::Credential | Self::Likely) => Self::KeyName,
            // The user chooses these keys, so one like `image-store` is a credential although it ends in a descriptor.
            (Self::Credentials, Self::Plain | Self::Possible) if key.contains('-') || !is_descriptor() => {
                Self::Credential
            }
            (Self::SecretMap, Self::Plain | Self::Possible) if !is_descriptor() => Self::Likely,
            (Self::Likely | Self::Credential | Self::SecretName, Self::Plain) => match key {
                "value" if self == Self::SecretName => Self::Likely,
                "value" | "plain" | "raw" | "default" | "content" | "text" => self,
                "data" | "extra" | "values" | "env" | "users" => Self::SecretMap,
                _ if is_variable() => Self::Likely,
                _ if is_descriptor() => own,
                _ if self == Self::Credential && key != "key" => Self::Likely,
                _ => Self::Possible,
            },
            _ => own,
        }
    }

    /// The role of the items of a list that has this role.
    pub fn of_item(self) -> Self {
        match self {
            Self::Credentials => Self::Credential,
            Self::Webhooks => Self::Webhook,
            Self::SecretMap | Self::Likely => Self::SecretName,
            other => other,
        }
    }

    /// The role of a Helm parameter such as `auth.password`, or of a JSON patch's `/stringData/url`.
    pub fn of_path(path: &str) -> Self {
        if !has_hint(path) {
            return Self::Plain;
        }
        let keys = path.split(['.', '/']).map(|key| key.split('[').next().unwrap_or(key));
        match keys.fold(Self::Plain, Self::of_field) {
            // `api.key`
            Self::Possible if path.ends_with(".key") && Self::of(path) == Self::Credential => Self::Credential,
            role => role,
        }
    }
}

/// `tlsClientKey`, `TLS_CLIENT_KEY` and `TLSClientKey2` all give `tls`, `client` and `key`.
pub fn words(name: &str) -> Vec<String> {
    let (bytes, mut words) = (name.as_bytes(), vec![String::new()]);
    for (index, byte) in bytes.iter().enumerate() {
        let follows_lower = index > 0 && bytes[index - 1].is_ascii_lowercase();
        let starts_word =
            byte.is_ascii_uppercase() && (follows_lower || bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase));
        if starts_word || !byte.is_ascii_alphabetic() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| byte.is_ascii_alphabetic()) {
            word.push(byte.to_ascii_lowercase().into());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}
