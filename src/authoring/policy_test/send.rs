//! Sends the request of one case to the server.

use super::case::Case;
use crate::kubernetes::admission::{AdmissionRequest, Sender, Verdict};
use crate::kubernetes::apis::Api;
use crate::kubernetes::problem::{Problem, ProblemKind};
use crate::kubernetes::schema::Schemas;
use crate::kubernetes::server::{Answer, Server};
use crate::model::Kind;

/// A request that has reached the policies.
pub struct Admitted<'a> {
    pub verdict: Verdict<'a>,
    pub request: AdmissionRequest,
    /// The unknown fields of a workload, which a sync drops. In a kind that argoplan applies, they are refused.
    pub dropped: Vec<Problem>,
}

/// The error is the refusal of an invalid object.
pub fn send<'a>(case: &Case, server: &'a Server, schemas: &Schemas) -> Result<Admitted<'a>, String> {
    let object = case.write.object();
    if let Some(refusal) = case.write.sides()[0].and_then(|sent| schemas.refusal(sent.value())) {
        return Err(refusal.message);
    }
    let Answer { mut problems, admission } = answer(case, server, schemas);
    let Some((verdict, request)) = admission else {
        let faults: Vec<&str> = problems.iter().filter(|it| it.refuses()).map(|it| it.message.as_str()).collect();
        return Err(format!("{} {:?} is invalid: {}", object.kind_name(), object.name(), faults.join("; ")));
    };
    problems.retain(|problem| problem.kind == ProblemKind::UnknownField);
    request.invalid_update().map_or(Ok(Admitted { verdict, request, dropped: problems }), Err)
}

fn answer<'a>(case: &Case, server: &'a Server, schemas: &Schemas) -> Answer<'a> {
    let object = case.write.object();
    let has_own_schema = object.kind() != Kind::Other && !matches!(server.apis.of(object.value()), Ok(Api::BuiltIn(_)));
    let by_api = (!has_own_schema).then(|| server.answer_test(&case.write, &case.user, &case.namespace).ok());
    by_api.flatten().unwrap_or_else(|| {
        let sender = Sender { user: Some(case.user.clone()), namespace: Some(case.namespace["metadata"].clone()) };
        Answer { problems: Vec::new(), admission: Some(server.engine.judge_test(&case.write, &sender, schemas)) }
    })
}
