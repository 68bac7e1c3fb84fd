# Model-written syncs by accounts with few permissions. `real` is what Argo CD 3.4.3 did on Kubernetes 1.34.3.
# Each case has a namespace of its name, and `CASE` stands for that name.
#
#   may, mayEverywhere  the account's Role and ClusterRole, as `VERBS: RESOURCE[.GROUP] [NAME]`
#   before              what an earlier sync has deployed
#   deploys             what this sync deploys
#   deleted             the Application is deleted instead
#   options, prune, cascade, metadata  the Application's syncOptions, automated.prune, finalizer and managedNamespaceMetadata
#   newNamespace        the destination is CASE-new, which does not exist
#   needsCluster        files do not show that the namespace is missing, so they give only a warning
#   real                `fails`, or `works`; `warns` if it works and a later sync or deletion would not
manifests:
  - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: b}}
  - &edited {<<: *map, data: {a: c}}
  - &other {<<: *map, metadata: {name: d}}
  - &kept {<<: *map, metadata: {name: d, annotations: {argocd.argoproj.io/sync-options: "Prune=false,Delete=false"}}}
  - &forced {<<: *map, metadata: {name: c, annotations: {argocd.argoproj.io/sync-options: "Force=true"}}, immutable: true}
  - &recreated {<<: *map, metadata: {name: c, annotations: {argocd.argoproj.io/sync-options: "Force=true,Replace=true"}}}
  - &secret {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: b}}
  - &account {apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
  - &budget {apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: b}, spec: {minAvailable: 1}}
  - &hook {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: PreSync}}}
  - &generated {<<: *map, metadata: {generateName: h-, annotations: {argocd.argoproj.io/hook: PreSync}}}
  - &transient {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded}}}
  - &lasting {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookFailed}}}
  - &onFailure {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: SyncFail}}}
  - &preDelete {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: PreDelete}}}
  - &postDelete {<<: *map, metadata: {name: h, annotations: {helm.sh/hook: post-delete, helm.sh/hook-delete-policy: hook-succeeded}}}
  - &getMaps {apiGroups: [""], resources: [configmaps], verbs: [get]}
  - &listMaps {apiGroups: [""], resources: [configmaps], verbs: [list]}
  - &role {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: r}, rules: [*getMaps]}
  - &wider {<<: *role, rules: [*getMaps, *listMaps]}
  - &clusterRole {<<: *role, kind: ClusterRole, metadata: {name: CASE-r}}
  - &aggregated {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: CASE-r}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {to: CASE}}]}}
  - &view {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  - &kim {apiGroup: rbac.authorization.k8s.io, kind: User, name: kim}
  - &binding {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: *view, subjects: [*kim]}
  - &shared {<<: *binding, subjects: [*kim, {<<: *kim, name: lee}]}
  - &rebound {<<: *binding, roleRef: {<<: *view, name: edit}}
  - &ownBinding {<<: *binding, roleRef: {<<: *view, kind: Role, name: r}}
  - &clusterBinding {<<: *binding, kind: ClusterRoleBinding, metadata: {name: CASE-b}}
  - &namespace {apiVersion: v1, kind: Namespace, metadata: {name: CASE, labels: {team: shop}}}
  - &newNamespace {<<: *namespace, metadata: {name: CASE-new}}
  - &crd
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: mice.CASE.example.com}
    spec:
      group: CASE.example.com
      names: {kind: Mouse, plural: mice}
      scope: Namespaced
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
  - &mouse {apiVersion: CASE.example.com/v1, kind: Mouse, metadata: {name: m}}
  - &policy
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: CASE}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints: &cronJobs {resourceRules: [{apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [cronjobs]}]}
      validations: [{expression: "true"}]
  - &policyBinding
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: CASE-binding}
    spec: &bound {policyName: CASE, validationActions: [Warn], paramRef: {name: c, namespace: CASE, parameterNotFoundAction: Allow}}
  - &earlyBinding {<<: *policyBinding, metadata: {name: CASE-binding, annotations: {argocd.argoproj.io/sync-wave: "-1"}}}
  - &lateBinding {<<: *policyBinding, metadata: {name: a-CASE, annotations: {argocd.argoproj.io/sync-wave: "1"}}}
  - &selecting {<<: *policyBinding, spec: {<<: *bound, paramRef: {selector: {}, namespace: CASE, parameterNotFoundAction: Allow}}}
  - &withoutParams {<<: *policy, spec: {matchConstraints: *cronJobs, validations: [{expression: "true"}]}}
  - &ssa [ServerSideApply=true]
  - &replace [Replace=true]
  - &createNamespace [CreateNamespace=true]
  - &maps "get create patch update delete: configmaps"
  - &accounts "get create patch delete: serviceaccounts"
  - &roles "get create patch update delete: roles.rbac.authorization.k8s.io"
  - &bindings "get create patch update delete: rolebindings.rbac.authorization.k8s.io"
  - &clusterRoles "get create patch update delete: clusterroles.rbac.authorization.k8s.io"
  - &clusterBindings "get create patch update delete: clusterrolebindings.rbac.authorization.k8s.io"
  - &bind "bind: clusterroles.rbac.authorization.k8s.io"
  - &own "get: namespaces"

cases:
  # Client-side apply
  - {name: apply, may: ["get create patch: configmaps"], deploys: [*map], real: works}
  - {name: apply-other-kind, may: [*maps], deploys: [*account], real: fails}
  - {name: apply-other-namespace, may: [*maps], deploys: [{<<: *map, metadata: {name: c, namespace: default}}], real: fails}
  - {name: apply-no-get, may: ["create patch: configmaps"], deploys: [*map], real: fails}
  - {name: apply-no-create, may: ["get patch update: configmaps"], deploys: [*map], real: fails}
  - {name: apply-no-patch, may: ["get create: configmaps"], deploys: [*map], real: warns}
  - {name: apply-all-named, may: ["get create patch update delete: configmaps c"], deploys: [*map], real: fails}
  - {name: apply-rest-named, may: ["create: configmaps", "get patch: configmaps c"], deploys: [*map], real: works}
  - {name: apply-other-name, may: ["create: configmaps", "get patch: configmaps d"], deploys: [*map], real: fails}
  - {name: update, may: ["get create patch: configmaps"], before: [*map], deploys: [*edited], real: works}
  - {name: update-no-patch, may: ["get create update: configmaps"], before: [*map], deploys: [*edited], real: fails}
  - {name: update-no-create, may: ["get patch: configmaps"], before: [*map], deploys: [*edited], real: warns}
  - {name: update-named, may: ["get patch: configmaps c"], before: [*map], deploys: [*edited], real: works}
  - {name: unchanged-no-patch, may: ["get create: configmaps"], before: [*map], deploys: [*map, *other], real: warns}
  - {name: unchanged-no-get, may: [*accounts], before: [*map], deploys: [*map, *account], real: fails}
  - {name: unchanged-skipped, options: [ApplyOutOfSyncOnly=true], may: [*accounts], before: [*map], deploys: [*map, *account], real: warns}
  - {name: unchanged-string-data, may: [*maps, "get create: secrets"], before: [*secret], deploys: [*secret, *map], real: fails}
  # Server-side apply
  - {name: ssa, options: *ssa, may: ["get create patch: configmaps"], deploys: [*map], real: works}
  - {name: ssa-no-get, options: *ssa, may: ["create patch: configmaps"], deploys: [*map], real: fails}
  - {name: ssa-no-patch, options: *ssa, may: ["get create: configmaps"], deploys: [*map], real: fails}
  - {name: ssa-no-create, options: *ssa, may: ["get patch: configmaps"], deploys: [*map], real: fails}
  - {name: ssa-all-named, options: *ssa, may: ["get create patch: configmaps c"], deploys: [*map], real: works}
  - {name: ssa-unchanged-no-patch, options: *ssa, may: [*accounts, "get create: configmaps"], before: [*map], deploys: [*map, *account], real: fails}
  - name: ssa-opted-out
    options: *ssa
    may: ["get create: configmaps"]
    deploys: [{<<: *map, metadata: {name: c, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=false}}}]
    real: warns
  # Replace and Force
  - {name: replace, options: *replace, may: ["create update: configmaps"], deploys: [*map], real: works}
  - {name: replace-no-update, options: *replace, may: ["get create patch: configmaps"], deploys: [*map], real: warns}
  - {name: replace-all-named, options: *replace, may: ["get create update: configmaps c"], deploys: [*map], real: fails}
  - {name: replace-again, options: *replace, may: ["create update: configmaps"], before: [*map], deploys: [*edited], real: works}
  - {name: replace-again-no-update, options: *replace, may: ["get create patch: configmaps"], before: [*map], deploys: [*map, *other], real: fails}
  - {name: replace-budget-no-get, options: *replace, may: [*maps, "create update: poddisruptionbudgets.policy"], before: [*budget], deploys: [*budget, *map], real: fails}
  - {name: recreate, may: ["get create delete: configmaps"], before: [*recreated], deploys: [{<<: *recreated, data: {a: c}}], real: works}
  - {name: recreate-first, may: ["get create update patch: configmaps"], deploys: [*recreated], real: warns}
  - {name: recreate-no-delete, may: ["get create update patch: configmaps"], before: [*recreated], deploys: [{<<: *recreated, data: {a: c}}], real: fails}
  - {name: recreate-no-get, may: ["create delete: configmaps"], before: [*recreated], deploys: [{<<: *recreated, data: {a: c}}], real: fails}
  - {name: force, may: ["get create patch delete: configmaps"], before: [*forced], deploys: [{<<: *forced, data: {a: c}}], real: works}
  - {name: force-first, may: ["get create patch: configmaps"], deploys: [*forced], real: warns}
  - {name: force-no-delete, may: ["get create patch: configmaps"], before: [*forced], deploys: [{<<: *forced, data: {a: c}}], real: fails}
  - {name: force-not-needed, may: ["get create patch: configmaps"], before: [{<<: *forced, immutable: false}], deploys: [{<<: *forced, immutable: false, data: {a: c}}], real: warns}
  # Pruning and deletion
  - {name: prune-first, prune: true, may: ["get create patch: configmaps"], deploys: [*map], real: warns}
  - {name: prune, prune: true, may: [*accounts, "delete: configmaps d"], before: [*account, *other], deploys: [*account], real: works}
  - {name: prune-no-delete, prune: true, may: [*accounts, "deletecollection: configmaps"], before: [*account, *other], deploys: [*account], real: fails}
  - {name: prune-off, may: [*accounts], before: [*account, *other], deploys: [*account], real: warns}
  - {name: prune-kept, prune: true, may: [*accounts], before: [*account, *kept], deploys: [*account], real: works}
  - {name: prune-hook, prune: true, may: [*accounts], before: [*account, *hook], deploys: [*account], real: works}
  - {name: cascade-first, cascade: true, may: ["get create patch: configmaps"], deploys: [*map], real: warns}
  - {name: cascade, cascade: true, may: ["delete: configmaps c"], before: [*map, *kept], deleted: true, real: works}
  - {name: cascade-no-delete, cascade: true, may: ["get create patch: configmaps"], before: [*map], deleted: true, real: fails}
  - {name: cascade-hook, cascade: true, may: [*accounts], before: [*account, *hook], deleted: true, real: fails}
  - {name: cascade-off, may: ["get: configmaps"], before: [*map], deleted: true, real: works}
  # Hooks
  - {name: hook, may: [*accounts, "get create update delete: configmaps"], deploys: [*account, *hook], real: works}
  - {name: hook-no-update, may: [*accounts, "get create patch delete: configmaps"], deploys: [*account, *hook], real: fails}
  - {name: hook-no-delete, may: [*accounts, "get create update: configmaps"], deploys: [*account, *hook], real: warns}
  - {name: hook-again, may: [*accounts, "get create update delete: configmaps"], before: [*hook, *account], deploys: [*hook, *account], real: works}
  - {name: hook-again-no-delete, may: [*accounts, "get create update patch: configmaps"], before: [*hook, *account], deploys: [*hook, *account], real: fails}
  - {name: hook-sync-no-update, may: [*accounts, "get create delete: configmaps"], deploys: [*account, {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: Sync}}}], real: fails}
  - {name: hook-helm-no-update, may: [*accounts, "get create delete: configmaps"], deploys: [*account, {<<: *map, metadata: {name: h, annotations: {helm.sh/hook: post-install}}}], real: fails}
  - {name: hook-helm-one-phase, may: [*accounts, "get create update: configmaps"], deploys: [*account, {<<: *map, metadata: {name: h, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}}], real: warns}
  - {name: hook-two-phases, may: [*accounts, "get create update: configmaps"], deploys: [*account, {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: "PreSync,PostSync"}}}], real: fails}
  - {name: hook-skip, may: [*accounts], deploys: [*account, {<<: *map, metadata: {name: h, annotations: {argocd.argoproj.io/hook: Skip}}}], real: works}
  - {name: hook-generated, prune: true, may: [*accounts, "get create update: configmaps"], deploys: [*account, *generated], real: works}
  - {name: hook-generated-named, may: [*accounts, "create: configmaps", "get update: configmaps h-"], deploys: [*account, *generated], real: fails}
  - {name: hook-replace, options: *replace, may: ["create update delete: configmaps"], deploys: [*map, *hook], real: works}
  - {name: hook-ssa-no-patch, options: *ssa, may: [*accounts, "get create update delete: configmaps"], deploys: [*account, *hook], real: fails}
  - {name: hook-transient, may: [*accounts, "get create update delete: configmaps"], deploys: [*account, *transient], real: works}
  - {name: hook-transient-no-delete, may: [*accounts, "get create update: configmaps"], deploys: [*account, *transient], real: warns}
  - {name: hook-lasting-again, may: [*accounts, *maps], before: [*account, *lasting], deploys: [*account, *lasting], real: works}
  - {name: hook-lasting-no-patch, may: [*accounts, "get create update delete: configmaps"], before: [*account, *lasting], deploys: [*account, *lasting], real: fails}
  - {name: hook-failure-only-get, may: [*accounts, "get: configmaps"], deploys: [*account, *onFailure], real: warns}
  - {name: hook-failure-no-get, may: [*accounts, "create update delete: configmaps"], deploys: [*account, *onFailure], real: fails}
  - {name: hook-delete-first, may: [*accounts], deploys: [*account, *preDelete], real: warns}
  - {name: hook-pre-delete, may: [*accounts, "create: configmaps"], before: [*account, *preDelete], deleted: true, real: works}
  - {name: hook-pre-delete-no-create, may: [*accounts], before: [*account, *preDelete], deleted: true, real: fails}
  - {name: hook-pre-delete-cascade, cascade: true, may: [*accounts, "create: configmaps"], before: [*account, *preDelete], deleted: true, real: fails}
  - {name: hook-post-delete, may: [*accounts, "create delete: configmaps"], before: [*account, *postDelete], deleted: true, real: works}
  - {name: hook-post-delete-no-delete, may: [*accounts, "create: configmaps"], before: [*account, *postDelete], deleted: true, real: fails}
  # Roles
  - {name: role, may: [*roles, *maps, *own], deploys: [*role], real: works}
  - {name: role-no-namespace, may: [*roles, *maps], deploys: [*role], real: fails}
  - {name: role-named-namespace, may: [*roles, *maps], mayEverywhere: ["get: namespaces CASE"], deploys: [*role], real: works}
  - {name: role-ssa-no-namespace, options: *ssa, may: [*roles, *maps], deploys: [*role], real: fails}
  - {name: role-ssa-all-named, options: *ssa, may: ["get create patch update: roles.rbac.authorization.k8s.io r", *maps, *own], deploys: [*role], real: fails}
  - {name: role-replace, options: *replace, may: ["create update: roles.rbac.authorization.k8s.io", *maps], deploys: [*role], real: works}
  - {name: role-no-patch, may: ["get create update: roles.rbac.authorization.k8s.io", *maps, *own], deploys: [*role], real: fails}
  - {name: role-no-update, may: ["get create patch: roles.rbac.authorization.k8s.io", *maps, *own], deploys: [*role], real: warns}
  - {name: role-beyond, may: [*roles, *own], deploys: [*role], real: fails}
  - {name: role-beyond-no-verbs, may: [*accounts], deploys: [*role], real: fails}
  - {name: role-escalate, may: [*roles, *own, "escalate: roles.rbac.authorization.k8s.io"], deploys: [*role], real: works}
  - {name: role-escalate-named, may: [*roles, *own, "escalate: roles.rbac.authorization.k8s.io r"], deploys: [*role], real: fails}
  - {name: role-widened-escalate-named, may: [*roles, *own, "escalate: roles.rbac.authorization.k8s.io r"], before: [*role], deploys: [*wider], real: works}
  - {name: role-widened-beyond, may: [*roles, *maps, *own], before: [*role], deploys: [*wider], real: fails}
  - {name: role-widened-no-update, may: ["get create patch: roles.rbac.authorization.k8s.io", "get list: configmaps", *own], before: [*role], deploys: [*wider], real: fails}
  - {name: role-narrowed-no-update, may: ["get create patch: roles.rbac.authorization.k8s.io", *maps, *own], before: [*wider], deploys: [*role], real: warns}
  - {name: role-swapped-beyond, may: [*roles, *maps, *own], before: [{<<: *role, rules: [*listMaps]}], deploys: [*role], real: fails}
  - {name: role-labelled-no-update, may: ["get create patch: roles.rbac.authorization.k8s.io", *maps, *own], before: [*role], deploys: [{<<: *role, metadata: {name: r, labels: {a: b}}}], real: fails}
  - {name: role-unchanged-beyond, may: [*roles, *accounts, *own], before: [*role], deploys: [*role, *account], real: warns}
  - {name: role-unchanged-no-namespace, may: [*roles, *maps], before: [*role], deploys: [*role, *map], real: fails}
  - {name: role-hook, may: [*roles, *maps, *own], deploys: [*map, {<<: *role, metadata: {name: r, annotations: {argocd.argoproj.io/hook: PreSync}}}], real: works}
  - {name: cluster-role, mayEverywhere: [*clusterRoles, "get: configmaps"], deploys: [*clusterRole], real: works}
  - {name: cluster-role-held-locally, may: [*maps], mayEverywhere: [*clusterRoles], deploys: [*clusterRole], real: fails}
  - {name: cluster-role-from-role, may: [*maps, *clusterRoles], deploys: [*clusterRole], real: fails}
  - {name: aggregated, mayEverywhere: [*clusterRoles], deploys: [*aggregated], real: fails}
  - {name: aggregated-escalate, mayEverywhere: [*clusterRoles, "escalate: clusterroles.rbac.authorization.k8s.io"], deploys: [*aggregated], real: works}
  # Bindings
  - {name: binding, may: [*bindings, *own, "bind: clusterroles.rbac.authorization.k8s.io view"], deploys: [*binding], real: works}
  - {name: binding-beyond, may: [*bindings, *own], deploys: [*binding], real: fails}
  - {name: binding-other-name, may: [*bindings, *own, "bind: clusterroles.rbac.authorization.k8s.io edit"], deploys: [*binding], real: fails}
  - {name: binding-no-namespace, may: [*bindings, *bind], deploys: [*binding], real: fails}
  - {name: binding-own-role, may: [*bindings, *roles, *maps, *own], deploys: [*role, *ownBinding], real: works}
  - {name: binding-before-role, may: [*bindings, *roles, *maps, *own], deploys: [{<<: *role, metadata: {name: r, annotations: {argocd.argoproj.io/sync-wave: "1"}}}, *ownBinding], real: fails}
  - {name: binding-shared-no-update, may: ["get create patch: rolebindings.rbac.authorization.k8s.io", *bind, *own], before: [*binding], deploys: [*shared], real: fails}
  - {name: binding-unshared-no-update, may: ["get create patch: rolebindings.rbac.authorization.k8s.io", *bind, *own], before: [*shared], deploys: [*binding], real: warns}
  - {name: binding-rebound, may: [*bindings, *bind, *own], before: [*binding], deploys: [*rebound], real: works}
  - {name: binding-rebound-no-delete, may: ["get create patch update: rolebindings.rbac.authorization.k8s.io", *bind, *own], before: [*binding], deploys: [*rebound], real: fails}
  - {name: binding-ssa-rebound, options: *ssa, may: [*bindings, *bind, *own], before: [*binding], deploys: [*rebound], real: works}
  - name: binding-to-itself
    may: [*bindings, *bind, *own, "get: serviceaccounts"]
    deploys:
      - {<<: *rebound, metadata: {name: b, annotations: {argocd.argoproj.io/sync-wave: "-1"}}, subjects: [{kind: ServiceAccount, name: deployer, namespace: CASE}]}
      - *account
    real: works
  - {name: cluster-binding, mayEverywhere: [*clusterBindings, "bind: clusterroles.rbac.authorization.k8s.io view"], deploys: [*clusterBinding], real: works}
  - {name: cluster-binding-bind-locally, may: [*bind], mayEverywhere: [*clusterBindings], deploys: [*clusterBinding], real: fails}
  # Namespaces
  - {name: namespace-exists, options: *createNamespace, may: [*maps, *own], deploys: [*map], real: works}
  - {name: namespace-no-get, options: *createNamespace, may: [*maps], deploys: [*map], real: fails}
  - {name: namespace-new, options: *createNamespace, newNamespace: true, mayEverywhere: [*maps, "get create: namespaces"], deploys: [*map], real: works}
  - {name: namespace-new-nothing, options: *createNamespace, newNamespace: true, mayEverywhere: [*maps], deploys: [*map], real: fails}
  - {name: namespace-new-ssa-no-patch, needsCluster: true, options: [CreateNamespace=true, ServerSideApply=true], newNamespace: true, mayEverywhere: [*maps, "get create: namespaces"], deploys: [*map], real: fails}
  - {name: namespace-new-no-create, needsCluster: true, options: *createNamespace, newNamespace: true, mayEverywhere: [*maps, *own], deploys: [*map], real: fails}
  - {name: namespace-managed, options: *createNamespace, metadata: &team {labels: {team: shop}}, may: [*maps, "get patch: namespaces"], deploys: [*map], real: works}
  - {name: namespace-managed-no-patch, options: *createNamespace, metadata: *team, may: [*maps, "get update: namespaces"], deploys: [*map], real: fails}
  - {name: namespace-managed-new-named, options: *createNamespace, metadata: *team, newNamespace: true, mayEverywhere: [*maps, "get patch create: namespaces CASE-new"], deploys: [*map], real: works}
  - {name: namespace-managed-replace, options: [CreateNamespace=true, Replace=true], metadata: *team, may: [*maps, "get patch: namespaces"], deploys: [*map], real: fails}
  - {name: namespace-metadata-alone, metadata: *team, may: [*maps], deploys: [*map], real: works}
  - {name: namespace-deployed, may: ["get patch: namespaces"], deploys: [*namespace], real: works}
  - {name: namespace-deployed-no-patch, may: [*own], mayEverywhere: ["create: namespaces"], deploys: [*namespace], real: fails}
  - {name: namespace-deployed-new, newNamespace: true, mayEverywhere: ["get create patch: namespaces"], deploys: [*newNamespace], real: works}
  - {name: namespace-deployed-nothing, newNamespace: true, may: [*maps], deploys: [*newNamespace], real: fails}
  - {name: namespace-deployed-ssa-no-get, options: *ssa, newNamespace: true, mayEverywhere: ["create patch: namespaces"], deploys: [*newNamespace], real: warns}
  # Custom resources and admission policies
  - {name: crd, prune: true, may: ["get create patch delete: mice.CASE.example.com"], mayEverywhere: [&crds "get create patch: customresourcedefinitions.apiextensions.k8s.io"], deploys: [*crd, *mouse], real: works}
  - {name: crd-guessed-plural, may: ["get create patch: mouses.CASE.example.com"], mayEverywhere: [*crds], deploys: [*crd, *mouse], real: fails}
  - {name: crd-from-role, may: [*crds], deploys: [*crd], real: fails}
  - {name: crd-replace-no-get, options: *replace, may: [*maps], mayEverywhere: ["create update: customresourcedefinitions.apiextensions.k8s.io"], before: [*crd], deploys: [*crd, *map], real: works}
  - {name: custom-replace-no-get, options: *replace, may: [*maps, "create update: mice.CASE.example.com"], mayEverywhere: ["create update: customresourcedefinitions.apiextensions.k8s.io"], before: [*crd, *mouse], deploys: [*crd, *mouse, *map], real: fails}
  - {name: policy, mayEverywhere: [&policies "get create patch: *.admissionregistration.k8s.io", "get: configmaps"], deploys: [*policy, *policyBinding], real: works}
  - {name: policy-no-params, may: [*maps], mayEverywhere: [*policies], deploys: [*policy], real: fails}
  - {name: policy-late-binding, mayEverywhere: &withParams [*policies, "get: configmaps"], deploys: [*policy, *lateBinding], real: works}
  - {name: policy-early-binding, mayEverywhere: *withParams, deploys: [*policy, *earlyBinding], real: fails}
  - {name: policy-early-reader, may: ["get: *.* c"], mayEverywhere: *withParams, deploys: [*policy, *earlyBinding], real: works}
  - {name: policy-early-exists, mayEverywhere: *withParams, before: [*policy], deploys: [*policy, *earlyBinding], real: works}
  - {name: policy-selector, may: ["list: configmaps"], mayEverywhere: *withParams, deploys: [*policy, *selecting], real: works}
  - {name: policy-selector-no-list, mayEverywhere: *withParams, deploys: [*policy, *selecting], real: fails}
  - {name: policy-no-param-kind, mayEverywhere: *withParams, deploys: [*withoutParams, *policyBinding], real: fails}
