//! Puts an error of the Jsonnet evaluator into words.

use std::fmt::Debug;

use rsjsonnet_lang::lexer::LexError;
use rsjsonnet_lang::parser::ParseError;
use rsjsonnet_lang::program::{AnalyzeError, EvalError, EvalErrorKind, EvalStackTraceItem, LoadError};
use rsjsonnet_lang::span::SpanId;

use crate::base::secret::words;
use crate::lang::yaml::mentions_secrets;

const LONGEST_MESSAGE: usize = 200;

pub struct Reason {
    pub text: String,
    /// Where it happened, and then the way there, innermost first.
    pub spans: Vec<SpanId>,
}

/// `DivByZero { .. }` gives `div by zero`. The fields are left out, because they may hold values.
fn name_of(error: &impl Debug) -> String {
    words(format!("{error:?}").split(' ').next().unwrap_or_default()).join(" ")
}

/// A program's own message may quote a whole Secret.
fn quoted(message: &str) -> String {
    if mentions_secrets(message) {
        return "its message is not shown, because it may hold a secret".to_owned();
    }
    message.lines().next().unwrap_or_default().chars().take(LONGEST_MESSAGE).collect()
}

impl From<EvalError> for Reason {
    fn from(error: EvalError) -> Self {
        use EvalErrorKind as Kind;
        let (text, span) = match &error.kind {
            Kind::ExplicitError { span, message } | Kind::AssertFailed { span, message: Some(message) } => {
                (quoted(message), Some(*span))
            }
            Kind::AssertFailed { span, .. } => ("an assertion failed".to_owned(), Some(*span)),
            Kind::ImportFailed { span, path } => (format!("the import {path} is not in the repository"), Some(*span)),
            Kind::UnknownObjectField { span, field_name } => (format!("there is no field `{field_name}`"), Some(*span)),
            Kind::UnknownExtVar { name } => (format!("`extVars` has no variable `{name}`"), None),
            Kind::CallParamNotBound { span, param_name } => (format!("the argument `{param_name}` is missing"), *span),
            Kind::UnknownCallParam { span, param_name } => (format!("there is no parameter `{param_name}`"), *span),
            Kind::InvalidStdFuncArgType { func_name, arg_index, .. } => {
                (format!("argument {} of `std.{func_name}` has the wrong type", arg_index + 1), None)
            }
            Kind::StackOverflow | Kind::InfiniteRecursion => ("the recursion is too deep".to_owned(), None),
            Kind::ManifestFunction => ("the result has a function in it".to_owned(), None),
            // These quote the text that they could not parse.
            Kind::Other { span, message } => (quoted(message.split('"').next().unwrap_or_default().trim()), *span),
            Kind::InvalidBinaryOpTypes { span, .. } => ("an operator has operands of the wrong type".to_owned(), *span),
            Kind::DivByZero { span } => ("division by zero".to_owned(), *span),
            kind @ (Kind::FieldOfNonObject { span }
            | Kind::InvalidIndexedType { span, .. }
            | Kind::NumericIndexOutOfRange { span, .. }
            | Kind::CondIsNotBool { span, .. }
            | Kind::RepeatedFieldName { span, .. }
            | Kind::ForSpecValueIsNotArray { span, .. }) => (name_of(kind), Some(*span)),
            kind => (name_of(kind), None),
        };
        let frames = error.stack_trace.iter().rev().filter_map(|frame| match frame {
            EvalStackTraceItem::Expr { span } | EvalStackTraceItem::Variable { span, .. } => Some(*span),
            EvalStackTraceItem::Call { span, .. } | EvalStackTraceItem::ObjectField { span, .. } => *span,
            _ => None,
        });
        Self { text, spans: span.into_iter().chain(frames).collect() }
    }
}

impl From<LoadError> for Reason {
    fn from(error: LoadError) -> Self {
        let (text, span) = match &error {
            LoadError::Parse(ParseError::Expected { span, .. }) => ("there is a syntax error".to_owned(), Some(*span)),
            LoadError::Analyze(AnalyzeError::UnknownVariable { span, name }) => {
                (format!("there is no variable `{name}`"), Some(*span))
            }
            LoadError::Analyze(
                AnalyzeError::RepeatedFieldName { repeated_span, name, .. }
                | AnalyzeError::RepeatedLocalName { repeated_span, name, .. },
            ) => (format!("`{name}` is defined twice"), Some(*repeated_span)),
            LoadError::Analyze(error) => (name_of(error), None),
            LoadError::Lex(error @ (LexError::InvalidChar { span, .. } | LexError::UnfinishedString { span })) => {
                (name_of(error), Some(*span))
            }
            LoadError::Lex(error) => (name_of(error), None),
        };
        Self { text, spans: span.into_iter().collect() }
    }
}
