//! Applications, ApplicationSets, sync waves and failed syncs.

rules! {
    INVALID = "application/invalid", Error, Enforced {
        summary: "Argo CD cannot use an Application's spec.",
        reason: "The schema lets it pass, so it is stored. Argo CD then marks it with an error and never syncs it.",
        fix: "Correct the source or the destination as the message says.",
    }
    UNKNOWN_CLUSTER = "application/unknown-cluster", Warning, Advice {
        summary: "An Application deploys to a cluster that is not known.",
        reason: "Argo CD never syncs an Application whose cluster is not registered.",
        fix: "Correct the destination, or declare the cluster.",
    }
    IGNORED = "application/ignored", Warning, Advice {
        summary: "An Application is in a namespace that Argo CD does not watch.",
        reason: "Argo CD gives it no status and no error.",
        fix: "Add the namespace to `application.namespaces` in argocd-cmd-params-cm, or move the Application.",
    }
    UNREADABLE_SOURCE = "application/unreadable-source", Warning, Advice {
        summary: "An Application's directory is missing from the checkout, or holds a broken manifest.",
        reason: "If the Application's revision is like the checkout, Argo CD fails with a ComparisonError.",
        fix: "Correct the path or the file, or check out the revision that the Application uses.",
    }
    DEGRADED = "application/degraded", Error, Advice {
        summary: "A live Application is degraded.",
        reason: "One of its resources reports that it has failed.",
        fix: "Look at the resource with `argocd app get`.",
    }
    SET_INVALID = "appset/invalid", Error, Enforced {
        summary: "An ApplicationSet's generator or template fails.",
        reason: "The controller then creates, changes and deletes none of the set's Applications, and says so only in the set's status.",
        fix: "Correct the generator or the template, and look at the result with `argoplan render --expand`.",
    }
    UNRESOLVED_TAG = "appset/unresolved", Error, Advice {
        summary: "A template uses a parameter that its generator does not give.",
        reason: "The controller leaves the `{{tag}}` as it is, or writes `<no value>`, and makes an Application with that name, path or destination. In free text such as Helm values it is a warning.",
        fix: "Correct the tag, or give the parameter a value in every element.",
    }
    DUPLICATE_NAME = "appset/duplicate-name", Error, Advice {
        summary: "Two Applications would have the same name.",
        reason: "Within one set the controller refuses the repeat. Two sets, or a set and a file, fight over the one Application.",
        fix: "Put a parameter that differs into the template's name, or remove one of the two.",
    }
    INVALID_GENERATED = "appset/invalid-application", Error, Enforced {
        summary: "An ApplicationSet generates an Application that does not fit the schema.",
        reason: "Kubernetes refuses such an Application when the controller creates it. An unknown field of a `templatePatch` is dropped without a word.",
        fix: "Correct the template or the parameters. `normalize` and the `Normalized` parameters make valid names.",
    }
    SET_UNDETERMINED = "appset/undetermined", Note, Advice {
        summary: "argoplan cannot tell what an ApplicationSet generates.",
        reason: "Its generator reads clusters, a repository or a service that argoplan cannot see, or its template uses a function that argoplan does not have. The fields without tags still go through the project's gates.",
        fix: "Add the clusters to the input, or pass `--repo URL=DIR`.",
    }
    SET_EMPTY = "appset/empty", Note, Advice {
        summary: "A generator gives no Application.",
        reason: "A mistyped path or selector looks just the same, and a template that generates nothing meets no gate or policy.",
        fix: "Check the generator's paths and selectors, and the folder of `--repo`.",
    }
    SET_TOO_LARGE = "appset/too-large", Error, Advice {
        summary: "Expanding an ApplicationSet passes one of argoplan's limits.",
        reason: "The limits keep a runaway template or matrix from using up time and memory. What the set generates was not checked.",
        fix: "Split the set, or simplify its template.",
    }
    SET_CHANGES = "appset/changes", Note, Advice {
        summary: "A change makes an ApplicationSet create, update or delete Applications.",
        reason: "One line of a set, or one label of a cluster, can reach many Applications that the diff does not show.",
        fix: "`argoplan render --expand` prints them in full.",
    }
    NOT_AWAITED = "wave/not-awaited", Warning, Advice {
        summary: "Applications carry sync waves, but no wave waits for the one before.",
        reason: "A wave waits for health, and Argo CD has no health check for Applications. Each child counts as done once it is created, even if it is refused or degraded.",
        fix: "Add `resource.customizations.health.argoproj.io_Application` to argocd-cm. Even then, children that exist already sync on their own.",
    }
    GAVE_UP = "sync/gave-up", Error, Advice {
        summary: "Automatic sync has stopped trying.",
        reason: "After its retries, Argo CD does not sync the same revision again. Fixing the project or RBAC does not restart it, and neither do `selfHeal` or a refresh.",
        fix: "Fix the cause, then run `argocd app sync` or push a new commit.",
    }
    SYNC_FAILED = "sync/failed", Error, Advice {
        summary: "A live Application reports an error.",
        reason: "Argo CD could not compare or sync it. The message is Argo CD's.",
        fix: "Start from the first cause in the report; later ones often follow from it.",
    }
    STUCK = "sync/stuck", Warning, Advice {
        summary: "A sync has been running for more than an hour.",
        reason: "It waits for a hook or for a resource to become healthy, and no other sync of the Application starts meanwhile.",
        fix: "Fix what it waits for, or end it with `argocd app terminate-op`.",
    }
    UNCOMPARED = "sync/unknown", Warning, Advice {
        summary: "A live Application has the sync status Unknown, and no error.",
        reason: "Argo CD has not compared it with its source, so it may be failing.",
        fix: "Refresh it with `argocd app get --hard-refresh`, and look at the controller's log.",
    }
    MISSING_KIND = "sync/missing-kind", Error, Advice {
        summary: "A live Application deploys a kind that its cluster does not have.",
        reason: "The CRD is missing, most often because the Application that installs it is failing.",
        fix: "Fix the Application that installs the CRD, then sync this one.",
    }
    NO_STATUS = "sync/no-status", Warning, Advice {
        summary: "Applications come without a status, so nothing is known of their syncs.",
        reason: "No controller runs beside the local store, Akuity's export need not carry status, and a controller writes none for Applications that it does not watch.",
        fix: "Read a cluster whose controller watches them: with `--target kube`, or with `-f` and the output of `kubectl get applications -o yaml`.",
    }
}
