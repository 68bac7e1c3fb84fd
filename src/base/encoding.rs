//! Bytes as text, where more than one module needs the same form.

/// Lower-case hexadecimal.
pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    bytes.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Escapes `<`, `>` and `&` in JSON, as Go's `encoding/json` does by default.
pub fn escape_html_in_json(json: &str) -> String {
    json.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026")
}
