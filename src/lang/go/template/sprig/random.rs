//! Sprig's functions whose result is random. A call with the wrong arguments still fails, as it does in Go.

use crate::lang::go::template::error::{CallResult, fail, undetermined};
use crate::lang::go::template::function::Parameter::{Int, List, Struct, Text};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::object::CERTIFICATE;

pub const FUNCTIONS: &[Function] = &[
    fixed("randAlpha randAlphaNum randAscii randNumeric", &[Int], |a| random_unless(a, a.int(0) <= 0, "")),
    fixed("randBytes", &[Int], |a| random_unless(a, a.count(0)? == 0, "")),
    fixed("randInt", &[Int, Int], |a| match a.int(1).wrapping_sub(a.int(0)) {
        ..=0 => fail("randInt needs a maximum above its minimum"),
        1 => Ok(a.values[0].clone()),
        _ => random(a),
    }),
    fixed("shuffle", &[Text], |a| {
        random_unless(a, a.text(0).chars().all(|char| a.text(0).starts_with(char)), a.text(0))
    }),
    fixed("uuidv4", &[], random),
    fixed("bcrypt", &[Text], random),
    fixed("htpasswd", &[Text, Text], |a| {
        random_unless(a, a.text(0).contains(':'), &format!("invalid username: {}", a.text(0)))
    }),
    fixed("encryptAES", &[Text, Text], |a| random_unless(a, a.text(1).is_empty(), "")),
    fixed("genPrivateKey", &[Text], |a| {
        let is_known = ["", "rsa", "dsa", "ecdsa", "ed25519"].contains(&a.text(0));
        random_unless(a, !is_known, &format!("Unknown type {}", a.text(0)))
    }),
    fixed("genCA", &[Text, Int], random),
    fixed("genCAWithKey", &[Text, Int, Text], random),
    fixed("genSelfSignedCert", &[Text, List, List, Int], random),
    fixed("genSelfSignedCertWithKey", &[Text, List, List, Int, Text], random),
    fixed("genSignedCert", &[Text, List, List, Int, Struct(CERTIFICATE)], random),
    fixed("genSignedCertWithKey", &[Text, List, List, Int, Struct(CERTIFICATE), Text], random),
];

fn random(args: Args) -> CallResult {
    undetermined(
        format!("`{}` gives a random result", args.name),
        "the controller gets another result each time it renders the template; derive the value from a parameter, as with `sha256sum`",
    )
}

fn random_unless(args: Args, is_certain: bool, result: &str) -> CallResult {
    if is_certain { Ok(result.into()) } else { random(args) }
}
