//! What an API server decides about a request, given its policies.
