//! The annotations of a Pod that the server reads.

use super::all_containers;
use crate::kubernetes::validation::field::Field;

const APP_ARMOR: &str = "container.apparmor.security.beta.kubernetes.io/";

pub fn annotations(pod: &Field) {
    for (key, annotation) in pod.at("metadata.annotations").entries() {
        let text = annotation.text();
        if let Some(name) = key.strip_prefix(APP_ARMOR) {
            let is_known = all_containers(&pod.value["spec"]).any(|container| container["name"].text() == name);
            annotation.refuse_if(!is_known, "names no container of the Pod", "end the key with a container's name");
            profile(&annotation, &["", "runtime/default", "unconfined"]);
        } else if key == "seccomp.security.alpha.kubernetes.io/pod"
            || key.starts_with("container.seccomp.security.alpha.kubernetes.io/")
        {
            profile(&annotation, &["runtime/default", "docker/default", "unconfined"]);
        } else if key == "controller.kubernetes.io/pod-deletion-cost" {
            let is_padded = text.starts_with('+') || (text.starts_with('0') && text != "0");
            let help = "write a 32-bit integer, without `+` or leading zeros";
            annotation.refuse_if(is_padded || text.parse::<i32>().is_err(), "is not an integer", help);
        }
    }
}

fn profile(annotation: &Field, built_in: &[&str]) {
    let is_profile = built_in.contains(&annotation.text()) || annotation.text().starts_with("localhost/");
    annotation.refuse_if(!is_profile, "is not a profile", "use `runtime/default`, `unconfined` or `localhost/NAME`");
}
