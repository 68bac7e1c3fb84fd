//! Security contexts, and the host's namespaces.

use crate::kubernetes::validation::field::Field;
use crate::lang::names::Syntax;

const LINUX_ONLY: [&str; 14] = [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroups",
    "sysctls",
    "procMount",
];

pub fn of_pod(spec: &Field) {
    spec.when("os", |os| os.get("name").choice(&["linux", "windows"]));
    if spec.get("shareProcessNamespace").is_true() {
        spec.get("hostPID").forbid("together with `shareProcessNamespace: true`");
    }
    if spec.get("hostUsers").is_false() {
        spec.forbid_all(&["hostNetwork", "hostPID", "hostIPC"], "together with `hostUsers: false`");
    }
    if spec.at("os.name").text() == "windows" {
        spec.forbid_all(&["hostPID", "hostIPC", "shareProcessNamespace"], "in a Windows Pod");
    }
    spec.when("securityContext", |context| {
        any_context(context, spec);
        id(&context.get("fsGroup"));
        context.each("supplementalGroups", id);
        context.get("fsGroupChangePolicy").not_empty().one_of(&["Always", "OnRootMismatch"]);
        context.get("supplementalGroupsPolicy").not_empty().one_of(&["Merge", "Strict"]);
        context.get("seLinuxChangePolicy").not_empty().one_of(&["Recursive", "MountOption"]);
        context.each("sysctls", |sysctl| sysctl_name(&sysctl.get("name"), spec));
        context.get("sysctls").unique("name");
    });
}

pub fn of_container(context: &Field, spec: &Field) {
    any_context(context, spec);
    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.is_false() {
        let is_admin = context.value["capabilities"]["add"].strings().any(|name| name == "CAP_SYS_ADMIN");
        escalation.refuse_if(
            is_admin || context.get("privileged").is_true(),
            "cannot be false in a container that is privileged or adds `CAP_SYS_ADMIN`",
            "remove one of the two settings",
        );
    }
    let proc_mount = context.get("procMount");
    proc_mount.not_empty().one_of(&["Default", "Unmasked"]);
    let is_exposed = proc_mount.text() == "Unmasked" && !spec.get("hostUsers").is_false();
    proc_mount.refuse_if(is_exposed, "can be `Unmasked` only in a user namespace", "set `hostUsers: false`");
}

fn any_context(context: &Field, spec: &Field) {
    id(&context.get("runAsUser"));
    id(&context.get("runAsGroup"));
    context.when("seccompProfile", |seccomp| {
        profile(seccomp);
        seccomp.get("localhostProfile").relative_path();
    });
    context.when("appArmorProfile", |app_armor| {
        profile(app_armor);
        app_armor.get("localhostProfile").not_empty();
    });
    match spec.value["os"]["name"].text() {
        "linux" => context.get("windowsOptions").forbid("in a Linux Pod"),
        "windows" => context.forbid_all(&LINUX_ONLY, "in a Windows Pod"),
        _ => {}
    }
}

/// The id of a user or a group.
fn id(id: &Field) {
    id.between(0, i32::MAX.into());
}

fn profile(profile: &Field) {
    let (kind, file) = (profile.get("type"), profile.get("localhostProfile"));
    match kind.text() {
        "Localhost" => file.refuse_if(file.value.is_null(), "is required for the type `Localhost`", "name the profile"),
        "RuntimeDefault" | "Unconfined" => file.not_empty().forbid("unless the type is `Localhost`"),
        _ => kind.choice(&["RuntimeDefault", "Localhost", "Unconfined"]),
    }
}

fn sysctl_name(name: &Field, spec: &Field) {
    let dotted = name.required().syntax(Syntax::Sysctl).text().replace('/', ".");
    let is_ipc = ["kernel.sem", "kernel.shmall", "kernel.shmmax", "kernel.shmmni", "kernel.shm_rmid_forced"]
        .into_iter()
        .chain(["kernel.msgmax", "kernel.msgmnb", "kernel.msgmni"])
        .any(|known| known == dotted)
        || dotted.starts_with("fs.mqueue.");
    for (host, applies) in [("hostNetwork", dotted.starts_with("net.")), ("hostIPC", is_ipc)] {
        if applies && spec.get(host).is_true() && !name.is_kept() {
            name.refuse_value(format_args!("which a Pod with `{host}` cannot set"), "remove this sysctl");
        }
    }
}
