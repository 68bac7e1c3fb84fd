//! Planning, pruning and running.

rules! {
    PLACEHOLDER = "input/placeholder", Error, Unreadable {
        summary: "The placeholder stands for a live value that cannot be read.",
        reason: "In input, __REDACTED__ means the value that the target holds now. The target has no such value or does not return it, and the placeholder itself is never written.",
        fix: "Put the real value there, or leave the object out of the input.",
    }
    INSTANCE_NAME = "input/instance-name", Error, Unreadable {
        summary: "The ArgoCD manifest names another instance.",
        reason: "Applying it could rename the instance, or give one instance the settings of another.",
        fix: "Name the same instance on the command line and in the manifest, and keep one ArgoCD manifest in the input.",
    }
    ALLOW_ANNOTATION = "input/allow-annotation", Warning, Enforced {
        summary: "The argoplan/allow annotation names a rule that it cannot silence.",
        reason: "The rule does not exist, or it stands for a refusal that the control plane enforces whatever argoplan says.",
        fix: "Correct the rule's id, or remove it from the annotation and fix the finding.",
    }
    IGNORED_SETTING = "platform/ignored", Warning, Advice {
        summary: "Akuity will not take this setting from an apply.",
        reason: "The platform owns a few keys of argocd-cm, sets a cluster's maintenance mode through a route of its own, and uses its autoscalerConfig only when its size is auto. The manifest says one thing while the instance does another.",
        fix: "Remove the setting from the manifest, and change it in the dashboard if it can be changed.",
    }
    KEY_STAYS = "platform/key-stays", Warning, Advice {
        summary: "A setting was dropped from the files, and will stay on the instance.",
        reason: "Akuity merges ConfigMaps by key, and patches its `ArgoCD` and `Cluster`, so an apply removes nothing from them.",
        fix: "Keep the key in the file with the value that turns it off, or remove it in the dashboard.",
    }
    FIXED_SETTING = "platform/immutable", Error, Enforced {
        summary: "The change alters a setting that a registered cluster keeps for life.",
        reason: "Akuity's Terraform provider deletes and registers a cluster again to change its namespace, namespaceScoped or appReplication, so an apply is not expected to change them in place.",
        fix: "Restore the value, or prune the cluster and add it again.",
    }
    NUMBER = "platform/number", Error, Enforced {
        summary: "An integer is too large for Akuity's API.",
        reason: "Manifests travel with every number as a 64-bit float, which rounds integers beyond 2^53.",
        fix: "Write the number as a quoted string.",
    }
    UNSUPPORTED_VERSION = "platform/unsupported-version", Error, Enforced {
        summary: "The instance cannot change its admission policies.",
        reason: "Akuity refuses policy changes on an Argo CD version that it no longer supports, and an older server has no policies at all. An apply is not atomic, so the other objects would land without them.",
        fix: "Upgrade the instance in an apply of its own, then change the policies.",
    }
    PRUNE_CASCADE = "prune/cascade", Error, Enforced {
        summary: "A delete would take workloads with it.",
        reason: "An Application with the resources finalizer deletes everything that it deployed. An ApplicationSet deletes its Applications, which have that finalizer unless the set preserves resources.",
        fix: "To keep the workloads, first apply the object without the finalizer, or the set with preserveResourcesOnDeletion. To delete them, pass --allow prune/cascade:NAME.",
    }
    PRUNE_EMPTY_INPUT = "prune/empty-input", Error, Enforced {
        summary: "--prune was given with an input that declares nothing, or with one such `-f` among several.",
        reason: "A wrong path, a failed checkout or a failed command before a pipe would delete all that it should have declared.",
        fix: "Check the paths. To empty the instance on purpose, pass --allow prune/empty-input.",
    }
    PRUNE_INCOMPLETE_INPUT = "prune/incomplete-input", Error, Enforced {
        summary: "An object may be missing from the input by accident.",
        reason: "A file is empty, is commented out or holds an error message; a submodule or a part of a sparse checkout is missing; a symbolic link leads nowhere; or a file is skipped as a test's fixture or a chart's template. The plan would delete the objects that belong there.",
        fix: "Restore what is missing, or delete the file if its objects should go. If the delete is meant, pass --allow prune/incomplete-input:NAME.",
    }
    PRUNE_EXCLUDED = "prune/excluded", Error, Enforced {
        summary: "--exclude hides the file of an object that would be deleted.",
        reason: "--exclude leaves a file out of the input. It does not protect the file's objects, so a prune deletes them.",
        fix: "Remove the pattern, or delete the file. If the delete is meant, pass --allow prune/excluded:NAME.",
    }
    PRUNE_GUARD_REMOVED = "prune/guard-removed", Warning, Enforced {
        summary: "The plan takes an admission policy out of force.",
        reason: "A policy or a binding that goes would have refused another write of the plan, the last policy goes, or a binding that stays loses its policy. One forgotten -f does that. On a cluster, it is an error if a policy stays and loses its last binding.",
        fix: "Check that the input has every folder of policies. If the policy should go, remove it in a change of its own.",
    }
    PRUNE_TOO_MANY = "prune/too-many", Error, Enforced {
        summary: "More objects would be deleted than --max-deletes allows.",
        reason: "The count includes the Applications that ApplicationSets stop generating, and the children of deleted Applications. Where some cannot be counted, this is a warning.",
        fix: "Check that the input is whole. If the deletes are meant, raise --max-deletes for this run.",
    }
    PRUNE_STAYS = "prune/stays", Warning, Advice {
        summary: "A setting is not in the input, and stays in force.",
        reason: "Argo CD's ConfigMaps, its own Secrets and the instance are never pruned. Deleting the file of argocd-rbac-cm takes nobody's access away.",
        fix: "Keep the file, and give each setting the value that turns it off.",
    }
    PRUNE_PROJECT_IN_USE = "prune/project-in-use", Error, Enforced {
        summary: "A project would be deleted while Applications still use it.",
        reason: "Argo CD stops comparing and syncing an Application whose project is missing, and cannot finish deleting it.",
        fix: "Keep the project, or move or prune its Applications too. To delete it anyway, pass --allow prune/project-in-use:NAME.",
    }
    PRUNE_CLUSTER_IN_USE = "prune/cluster-in-use", Error, Enforced {
        summary: "A cluster would be deleted while Applications still deploy to it.",
        reason: "Their destination no longer resolves, and an ApplicationSet deletes those that it generated for the cluster.",
        fix: "Keep the cluster, or move or prune its Applications too. To delete it anyway, pass --allow prune/cluster-in-use:NAME.",
    }
    PRUNE_CREDENTIAL_IN_USE = "prune/credential-in-use", Error, Enforced {
        summary: "A repository credential would be deleted while Applications still need it.",
        reason: "No other Secret or credential template covers the repository, so Argo CD can no longer compare or sync them.",
        fix: "Keep the Secret, or add one that covers the repository. To delete it anyway, pass --allow prune/credential-in-use:NAME.",
    }
    PRUNE_PLUGIN_IN_USE = "prune/plugin-in-use", Error, Enforced {
        summary: "A config management plugin would be deleted while Applications still use it.",
        reason: "Argo CD can no longer render their manifests, so it stops comparing and syncing them.",
        fix: "Keep the plugin, or change or prune its Applications too. To delete it anyway, pass --allow prune/plugin-in-use:NAME.",
    }
    PRUNE_UNSEEN = "prune/unseen", Error, Enforced {
        summary: "The target may delete objects that it does not show.",
        reason: "Akuity prunes whatever a request lacks. It never exports credentials, and it may leave generated Applications out of an export, so the plan can neither list nor spare them.",
        fix: "Check in the dashboard that the input holds everything that must stay, then pass --allow prune/unseen. Or name only the other kinds with --prune.",
    }
    PRUNE_UNREAD = "prune/unread", Error, Unreadable {
        summary: "--prune names a kind that could not be listed.",
        reason: "What cannot be listed is not known to be absent, so the prune cannot be planned.",
        fix: "Grant list on that kind, or leave it out of --prune.",
    }
    PRUNE_LEFT_OUT = "prune/left-out", Note, Advice {
        summary: "--prune all leaves a kind alone.",
        reason: "The input has no object of that kind, and the target cannot list it or never exports it. Pruning it would delete objects that nobody has seen in a diff or a file.",
        fix: "Name the kind with --prune to prune it too.",
    }
    PRUNE_SPARED = "prune/spared", Note, Advice {
        summary: "--prune keeps objects that the input does not declare.",
        reason: "The default project and in-cluster are built into Argo CD. An object that an ApplicationSet or a parent Application owns is declared there, and would come back.",
        fix: "To delete an owned object, remove it from its owner.",
    }
    UNREAD = "target/unread", Error, Unreadable {
        summary: "The input declares an object that the target would not list.",
        reason: "Without the live object there is no diff, and a create cannot be told from an overwrite.",
        fix: "Grant list on that kind and namespace, or leave the object out of the input.",
    }
    STALE_PLAN = "target/changed", Error, Unreadable {
        summary: "The target changed between the plan and the write.",
        reason: "An apply does what it showed, or stops. Someone else changed an object in a way that alters the plan, or the plan is not the one in the file of --plan.",
        fix: "Run the apply again, and read the new plan.",
    }
    BACKUP_INCOMPLETE = "backup/incomplete", Warning, Advice {
        summary: "Applying the backup would not undo all of the plan.",
        reason: "A backup holds no secret value and no data of a workload, and restoring it deletes nothing. If nothing is lost for good, this is a note.",
        fix: "Before you apply, make sure that you have these from elsewhere.",
    }
    LEFT_OUT_OF_EXPORT = "export/left-out", Note, Advice {
        summary: "The export lacks some of what the instance holds.",
        reason: "Secret values are never printed, some kinds cannot be listed, and generated objects belong to what generates them.",
        fix: "Add Secrets from where you keep them before you apply the export to another instance.",
    }
    USAGE = "run/usage", Error, Unreadable {
        summary: "The command line could not be understood.",
        reason: "A flag or an argument is unknown, missing or malformed.",
        fix: "See argoplan --help, or the command's own --help.",
    }
    FAILED = "run/failed", Error, Unreadable {
        summary: "The command could not be carried out.",
        reason: "A setting is missing, a file could not be read or written, or the target did not answer as it should.",
        fix: "Follow the message, then run the command again. A rerun is always safe.",
    }
}
