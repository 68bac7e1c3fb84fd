Signature: 8a477f597d28d172789f06886806bc55
# This is argoplan's cache. It is safe to delete.
