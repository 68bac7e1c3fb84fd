//! How the operator keeps names short enough for a label.

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use crate::base::encoding::hex;

const MAX_INSTANCE_NAME: usize = 37;
const MAX_LABEL: usize = 63;
const HASH_DIGITS: usize = 7;

pub fn with_suffix(instance: &str, suffix: &str) -> String {
    shortened(&format!("{}-{suffix}", shortened(instance, MAX_INSTANCE_NAME)), MAX_LABEL)
}

fn shortened(name: &str, most: usize) -> String {
    if name.len() <= most {
        return name.to_owned();
    }
    let hash = hex(digest(&SHA1_FOR_LEGACY_USE_ONLY, name.as_bytes()));
    format!("{}-{}", &name[..name.floor_char_boundary(most - HASH_DIGITS - 1)], &hash[..HASH_DIGITS])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_is_cut_twice() {
        let account = |instance: &str| with_suffix(instance, "argocd-application-controller");
        assert_eq!(account("main"), "main-argocd-application-controller");
        assert_eq!(
            account("platform-engineering-production-eu-west-1"),
            "platform-engineering-producti-718e075-argocd-applicatio-ca670d6"
        );
    }
}
