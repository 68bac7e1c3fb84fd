//! Reading files: YAML, manifests and their schemas.

rules! {
    SYNTAX = "yaml/syntax", Error, Unreadable {
        summary: "A document is not YAML or JSON that kubectl can read.",
        reason: "Nothing is known about the objects in it. Going on without them would prune them.",
        fix: "Correct the marked place. Values that start with `*`, `&`, `!`, `@`, `>` or `{{` need quotes.",
    }
    VALUE = "yaml/value", Error, Unreadable {
        summary: "A key or a value has no form in JSON.",
        reason: "Manifests travel as JSON, which has no infinity, no NaN, and only strings as keys. An unquoted \
            `{{name}}` is a map whose key is a map.",
        fix: "Put the key or the value in quotes.",
    }
    LIMIT = "yaml/limit", Error, Unreadable {
        summary: "A file is too large, is nested too deeply, or expands too far through aliases.",
        reason: "The limits are far above real use, and keep a hostile file from exhausting a pipeline's memory.",
        fix: "Split or flatten the file, or leave it out with `--exclude`.",
    }
    MISSING_SEPARATOR = "yaml/missing-separator", Error, Unreadable {
        summary: "Two manifests follow one another without `---`.",
        reason: "kubectl reads them as one map, so the second silently overwrites the first.",
        fix: "Put a line that holds only `---` between them.",
    }
    DROPPED_CONTENT = "yaml/dropped-content", Error, Unreadable {
        summary: "Text follows the end of a document, with no `---` before it.",
        reason: "kubectl cuts a file only at `---` and reads the first document of each part. It silently drops what \
            follows `...`, a closing bracket, or a map that is indented further.",
        fix: "Start each document with a line that holds only `---`, and end lines with LF or CRLF.",
    }
    TAG_AS_VALUE = "yaml/tag-as-value", Error, Advice {
        summary: "An unquoted value starts with `!`.",
        reason: "YAML reads `!kube-system` as a tag on an empty string, so a project's denial silently disappears.",
        fix: "Put the value in quotes.",
    }
    IGNORED_TAG = "yaml/ignored-tag", Warning, Advice {
        summary: "A value has a tag that kubectl does not know.",
        reason: "The tag is dropped and nothing resolves it: `!vault name` is read as the string `name`.",
        fix: "Run the tool that resolves the tag first, remove the tag, or quote the whole value.",
    }
    DUPLICATE_KEY = "yaml/duplicate-key", Warning, Advice {
        summary: "A map has the same key twice.",
        reason: "The last value wins whole, and kubectl says nothing, even with `--validate=strict`.",
        fix: "Keep one of the two, merging their contents if both are meant.",
    }
    MERGE_OVERRIDES = "yaml/merge-overrides", Warning, Advice {
        summary: "A `<<` overrides keys that are set above it.",
        reason: "In standard YAML a map's own keys win wherever they stand. In kubectl, whatever comes last wins.",
        fix: "Write one `<<` as the first key of the map, with a list if there are several maps to merge.",
    }
    CHANGED_KEY = "yaml/changed-key", Warning, Advice {
        summary: "An unquoted key is read as another text.",
        reason: "kubectl reads `on`, `y` and `no` as booleans and `1.10` as a number, and then makes keys of them \
            again: `true`, `false`, `1.1`.",
        fix: "Put the key in quotes.",
    }
    CHANGED_NUMBER = "yaml/changed-number", Warning, Advice {
        summary: "An unquoted version, id or hash is read as a number and loses digits.",
        reason: "`1.10` becomes 1.1, `012345678901` loses its zero, and `1234e56` is a very large number.",
        fix: "Put the value in quotes, or write the number as it is read.",
    }
    ENCODING = "yaml/encoding", Warning, Advice {
        summary: "A file holds bytes that are not valid text.",
        reason: "kubectl silently replaces them with U+FFFD, so the object differs from what an editor shows.",
        fix: "Save the file as UTF-8.",
    }
    IO = "input/io", Error, Unreadable {
        summary: "A file or a directory cannot be read, or kustomize failed.",
        reason: "Going on without its objects would pass them unchecked, and would prune them.",
        fix: "Correct the path or its permissions, or leave it out with `--exclude`.",
    }
    DEAD_LINK = "input/dead-link", Warning, Advice {
        summary: "A symbolic link that may stand for a directory leads nowhere.",
        reason: "If it once led to manifests, they are missing from the input.",
        fix: "Repair or remove the link, or leave it out with `--exclude`.",
    }
    INCOMPLETE = "input/incomplete", Warning, Advice {
        summary: "A file holds an error message, or a submodule is not checked out.",
        reason: "A failed download or `helm template` leaves its complaint in the file. The manifests that belong \
            there are not checked.",
        fix: "Restore the file, or check out the submodule. If it holds no manifests, leave it out with `--exclude`.",
    }
    EMPTY = "input/empty", Warning, Advice {
        summary: "An argument of `-f` or `-k` gives no manifest. If none does, `diff` and `apply` stop.",
        reason: "A check of nothing passes, so a wrong path would keep a pipeline green.",
        fix: "Correct `-f` or `--exclude`. Hidden entries and files with other endings are not read.",
    }
    MALFORMED = "input/malformed", Error, Unreadable {
        summary: "A document looks like a manifest, but its kind, apiVersion, name or type label is missing or wrong.",
        reason: "It cannot be told which object it declares. Skipping it would prune that object.",
        fix: "Correct the marked field. If the file is not a manifest, leave it out with `--exclude`.",
    }
    BASE64 = "input/base64", Error, Unreadable {
        summary: "A value under a Secret's `data` is not base64.",
        reason: "An API server refuses the Secret, and its intended value cannot be known.",
        fix: "Encode the value, or move it to `stringData`.",
    }
    ENCRYPTED = "input/encrypted", Error, Unreadable {
        summary: "A manifest is encrypted with SOPS.",
        reason: "A target would store the ciphertext as the value, and a working password would be overwritten.",
        fix: "Decrypt it on the way in, as with `-f <(sops decrypt FILE)`, and leave the encrypted \
            file out with `--exclude`.",
    }
    INLINE_SECRET = "secret/inline", Warning, Advice {
        summary: "A credential stands outside a Secret.",
        reason: "Everyone who can read the repository, or the object in Argo CD, can read it. argoplan masks it in \
            diffs and findings, but `export` and `render` print it.",
        fix: "Move it into a Secret and refer to it, then replace the credential, since Git keeps the old one.",
    }
    DUPLICATE = "input/duplicate", Error, Enforced {
        summary: "The same object is declared twice.",
        reason: "Only one can be applied, and which one would depend on the names of the files. A manifest without \
            a namespace is in Argo CD's.",
        fix: "Rename or remove one. If the two belong to different instances or overlays, read one at a time.",
    }
    UNSUPPORTED_KIND = "input/unsupported-kind", Error, Advice {
        summary: "The target does not hold an object of the input.",
        reason: "It would not be applied. That is a note for `validate`, where the object still feeds the checks, \
            and an error for `diff` and `apply`.",
        fix: "Deploy it with an Application, choose another `--target`, or leave its file out with `--exclude`.",
    }
    WRONG_NAMESPACE = "input/wrong-namespace", Error, Enforced {
        summary: "One of Argo CD's ConfigMaps or Secrets is outside Argo CD's namespace.",
        reason: "Argo CD reads them only from its own namespace. Skipping a credential would prune the live one.",
        fix: "Correct `metadata.namespace`, or pass Argo CD's namespace with `-n`.",
    }
    KUSTOMIZATION = "input/kustomization", Warning, Enforced {
        summary: "A directory read with `-f` has a kustomization that changes or adds resources.",
        reason: "`-f` reads the files as they are written, so the objects differ from those that kustomize builds. \
            That is a warning for `validate`, and an error for `diff` and `apply`.",
        fix: "Read the directory with `-k`, or leave it out with `--exclude`.",
    }
    UNLISTED = "input/unlisted", Warning, Advice {
        summary: "A manifest lies beside a kustomization that does not list it.",
        reason: "kustomize ignores the file and `-f` reads it, so a manifest that was switched off would be applied.",
        fix: "List the file or remove it, or read the directory with `-k`.",
    }
    UNKNOWN_FIELD = "schema/unknown-field", Error, Enforced {
        summary: "A manifest has a field that its kind does not have.",
        reason: "A server refuses the object or drops the field, so the setting never takes effect. For Akuity's own \
            kinds and ImageUpdater, which gain fields often, it is a warning and the field is sent.",
        fix: "Correct its spelling or its indentation. If your Argo CD is newer, pass its CRDs with `--crds`.",
    }
    TYPE = "schema/type", Error, Enforced {
        summary: "A field's value has the wrong type.",
        reason: "A server refuses the object. Unquoted, `1.10`, `true` and `no` are not strings.",
        fix: "Write a value of the type that the message names.",
    }
    REQUIRED = "schema/required", Error, Enforced {
        summary: "A required field is missing.",
        reason: "A server refuses the object. A field without a value counts as missing.",
        fix: "Add the field.",
    }
    INVALID_VALUE = "schema/invalid-value", Error, Enforced {
        summary: "A field's value is not one that its kind allows.",
        reason: "A server refuses the object. Names, labels, annotations and finalizers have a fixed syntax and \
            length, and some fields take only listed words.",
        fix: "Write a value of the form that the message describes.",
    }
}
