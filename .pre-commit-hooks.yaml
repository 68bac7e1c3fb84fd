# A change to one file can make another invalid, so both hooks read everything. Name your folder in `args`.
# They always run, because pre-commit counts no deleted file as a change.
- id: argoplan-validate
  name: argoplan validate
  description: Check Argo CD manifests against their schemas, admission policies and AppProject restrictions.
  language: rust
  entry: argoplan validate
  args: [-f, .]
  pass_filenames: false
  always_run: true

- id: argoplan-test
  name: argoplan test
  description: Run the PolicyTest suites.
  language: rust
  entry: argoplan test
  args: [-f, .]
  pass_filenames: false
  always_run: true
