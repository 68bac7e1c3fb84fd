//! Sprig's checksums, and those of its cryptographic functions that always give the same result.

use aes::Aes256;
use aes::cipher::{Array, BlockCipherDecrypt, KeyInit};
use ring::{digest, hmac};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::base::encoding::hex;
use crate::base::secret::decode_base64;
use crate::lang::go::template::bytes;
use crate::lang::go::template::error::{CallResult, fail, unsupported};
use crate::lang::go::template::function::Parameter::{Text, Uint32};
use crate::lang::go::template::function::{Args, Function, fixed};
use crate::lang::go::template::object::Object;

pub const FUNCTIONS: &[Function] = &[
    fixed("sha1sum", &[Text], |a| hash(a, &digest::SHA1_FOR_LEGACY_USE_ONLY)),
    fixed("sha256sum", &[Text], |a| hash(a, &digest::SHA256)),
    fixed("sha512sum", &[Text], |a| hash(a, &digest::SHA512)),
    fixed("adler32sum", &[Text], |a| Ok(adler2::adler32_slice(&a.bytes(0)).to_string().into())),
    fixed("derivePassword", &[Uint32, Text, Text, Text, Text], derive_password),
    fixed("decryptAES", &[Text, Text], decrypt),
    fixed("buildCustomCert", &[Text, Text], build_certificate),
];

fn hash(args: Args, algorithm: &'static digest::Algorithm) -> CallResult {
    Ok(hex(digest::digest(algorithm, &args.bytes(0))).into())
}

/// The Master Password algorithm: `derivePassword COUNTER KIND PASSWORD USER SITE`.
fn derive_password(args: Args) -> CallResult {
    let shapes: Vec<&str> = match args.text(1) {
        "maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        "long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno CvcvnoCvccCvcv \
             CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno CvccnoCvccCvcv CvccCvccnoCvcv \
             CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        "medium" => "CvcnoCvc CvcCvcno",
        "short" => "Cvcn",
        "basic" => "aaanaaan aannaaan aaannaaa",
        "pin" => "nnnn",
        other => return Ok(format!("cannot find password template {other}").into()),
    }
    .split(' ')
    .collect();
    let key = hmac::Key::new(hmac::HMAC_SHA256, &master_key(args)?);
    let seed = hmac::sign(&key, &[&scoped(&args.bytes(4))[..], &(args.int(0) as u32).to_be_bytes()].concat());
    let (shape, choices) = (shapes[usize::from(seed.as_ref()[0]) % shapes.len()], &seed.as_ref()[1..]);
    let choose = |(class, choice): (char, &u8)| {
        const ALL: &str = "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()";
        let members = match class {
            'v' => &ALL[5..10],
            'C' => &ALL[10..31],
            'c' => &ALL[31..52],
            'a' => &ALL[..52],
            'n' => &ALL[52..62],
            'o' => "@&%?,=[]_:-+*$#!'^~;()/.",
            _ => ALL,
        };
        char::from(members.as_bytes()[usize::from(*choice) % members.len()])
    };
    Ok(shape.chars().zip(choices).map(choose).collect::<String>().into())
}

fn scoped(name: &[u8]) -> Vec<u8> {
    [b"com.lyndir.masterpassword", &(name.len() as u32).to_be_bytes()[..], name].concat()
}

fn master_key(args: Args) -> CallResult<[u8; 64]> {
    /// scrypt is slow by design.
    const COST: usize = 12 << 20;
    let owner = (args.text(2).to_owned(), args.text(3).to_owned());
    if let Some(key) = args.meter.derived_keys.borrow().get(&owner) {
        return Ok(*key);
    }
    args.meter.spend(COST)?;
    let mut key = [0; 64];
    let derive = |params| scrypt::scrypt(&args.bytes(2), &scoped(&args.bytes(3)), &params, &mut key).ok();
    scrypt::Params::new(15, 8, 2).ok().and_then(derive).map_or_else(|| fail("scrypt failed"), Ok)?;
    args.meter.derived_keys.borrow_mut().insert(owner, key);
    Ok(key)
}

/// AES-256 in CBC mode. The key is the password padded with zeros, and the first block is the IV.
fn decrypt(args: Args) -> CallResult {
    const BLOCK: usize = 16;
    if args.text(1).is_empty() {
        return Ok("".into());
    }
    let wrong = || fail("decryptAES got a wrong password, or a text that encryptAES did not make");
    let Some(sealed) = decode_base64(args.text(1)).filter(|sealed| sealed.len() % BLOCK == 0) else { return wrong() };
    args.meter.spend(sealed.len() * BLOCK)?;
    let password = args.bytes(0);
    let cipher = Aes256::new(&Array::from_fn(|index| password.get(index).copied().unwrap_or(0)));
    let mut plain = Vec::new();
    for pair in sealed.as_chunks::<BLOCK>().0.windows(2) {
        let mut block = Array::from(pair[1]);
        cipher.decrypt_block(&mut block);
        plain.extend(block.iter().zip(pair[0]).map(|(byte, previous)| byte ^ previous));
    }
    let length = plain.last().and_then(|padding| plain.len().checked_sub((*padding).into()));
    length.map_or_else(wrong, |length| Ok(bytes::to_text(&plain[..length]).into()))
}

fn build_certificate(args: Args) -> CallResult {
    const READING_COST: usize = 1 << 16;
    let [certificate, key] = [0, 1].map(|position| decode_base64(args.text(position)).unwrap_or_default());
    let has_pem = |text: &[u8], label: &str| bytes::to_text(text).contains(&format!("{label}-----"));
    if !has_pem(&certificate, "CERTIFICATE") || !has_pem(&key, "PRIVATE KEY") {
        return fail("buildCustomCert needs a certificate and a private key, each as PEM in base64");
    }
    args.meter.spend(READING_COST)?;
    let parsed = CertificateDer::from_pem_slice(&certificate).ok().zip(PrivateKeyDer::from_pem_slice(&key).ok());
    let is_readable = parsed.is_some_and(|(certificate, key)| {
        rustls::server::ParsedCertificate::try_from(&certificate).is_ok()
            && rustls::crypto::ring::sign::any_supported_type(&key).is_ok()
    });
    if !is_readable {
        // Go reads more kinds than rustls does, so this is not known to fail.
        return unsupported("`buildCustomCert` with this kind of certificate or key");
    }
    Ok(Object::Certificate([certificate, key].map(|pem| bytes::to_text(&pem).into())).into())
}
