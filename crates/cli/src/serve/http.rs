//! The HTTP routes.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use runcode_engine::{Kind, Request, RunResult, Status, Stdin};
use runcode_messages::{abridged, check_parts, plain};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::{BODY_LIMIT, Server, admit, http_mcp};
use crate::executor::Wants;
use crate::failure::{Cause, Failure};

/// How long a connection may take to send a request's headers, or stay idle between requests.
const HEADER_TIME: Duration = Duration::from_secs(30);
const BODY_TIME: Duration = Duration::from_secs(60);
const HEADER_LIMIT: usize = 64 << 10;

pub fn router(server: &Arc<Server>) -> Router {
    let run = |kind| post(move |State(server), body| execute(server, kind, body));
    let refuse = |status, text: &'static str| async move || Refusal(status, text.into());
    Router::new()
        .route("/execute", run(Kind::Command))
        .route("/code", run(Kind::Code))
        .route("/script", run(Kind::Script))
        .route("/mcp", http_mcp::route(server))
        .fallback(refuse(StatusCode::NOT_FOUND, "the routes are /execute, /code, /script and /mcp"))
        .method_not_allowed_fallback(refuse(StatusCode::METHOD_NOT_ALLOWED, "use POST"))
        .layer(axum::middleware::from_fn_with_state(Arc::clone(server), admit::admit))
        .with_state(Arc::clone(server))
}

/// Serves one connection. If the client goes, its request is dropped, and so its run.
pub async fn converse(stream: &mut TcpStream, router: Router, server: &Server) {
    let Ok(local) = stream.local_addr().map(admit::Local) else { return };
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request| {
        request.extensions_mut().insert(local);
        router.call(request)
    });
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(HEADER_LIMIT);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    if server.closing.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        drop(connection.await);
    }
}

/// The whole response for a connection that is one too many.
pub fn refusal(problem: &str) -> Vec<u8> {
    let body = json!({ "error": problem }).to_string();
    let headers = "content-type: application/json\r\nconnection: close\r\ncontent-length";
    format!("HTTP/1.1 503 Service Unavailable\r\n{headers}: {}\r\n\r\n{body}", body.len()).into()
}

pub struct Refusal(pub StatusCode, pub String);

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, reply(&json!({ "error": self.1 }))).into_response()
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let status = match failure.cause {
            Cause::Invalid => StatusCode::BAD_REQUEST,
            Cause::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Cause::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, failure.text)
    }
}

fn reply(body: &Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], body.to_string()).into_response()
}

pub async fn read(body: Body) -> Result<Bytes, Refusal> {
    let limit = format!("the body is too large: the limit is {BODY_LIMIT} bytes");
    let too_large = Refusal(StatusCode::PAYLOAD_TOO_LARGE, limit);
    if body.size_hint().lower() > BODY_LIMIT as u64 {
        return Err(too_large);
    }
    match tokio::time::timeout(BODY_TIME, Limited::new(body, BODY_LIMIT).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large),
        Ok(Err(error)) => Err(Failure::invalid(error).about("the body").into()),
        Err(_) => Err(Refusal(StatusCode::REQUEST_TIMEOUT, "the body came too slowly".into())),
    }
}

/// The fields of all three routes. The engine refuses those that do not go together.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Fields {
    command: Option<String>,
    code: Option<String>,
    script: Option<String>,
    language: Option<String>,
    args: Option<Vec<String>>,
    stop_on_error: Option<bool>,
    env: Option<BTreeMap<String, String>>,
    directory: Option<String>,
    timeout: Option<u64>,
    stdin: Option<String>,
}

/// Parses a body, unless that would take many times its size in memory.
pub fn json(body: &[u8]) -> Result<Value, Failure> {
    check_parts(body).map_err(|problem| Failure::invalid(format!("the body {problem}")))?;
    serde_json::from_slice(body)
        .map_err(|error| Failure::invalid(error).about("the body is not valid JSON"))
}

fn parse(kind: Kind, body: &[u8]) -> Result<Request, Failure> {
    let json = json(body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body))?;
    if json[kind.field()].is_null() {
        return Err(Failure::invalid("is required, in a JSON object").about(kind.field()));
    }
    let read = |json| serde_path_to_error::deserialize::<_, Fields>(plain(json));
    let fields = read(abridged(&json))
        .and_then(|_| read(json))
        .map_err(|error| Failure::invalid(format!("{:.400}", error.to_string())))?;
    let Fields { command, code, script, language, .. } = fields;
    Ok(Request {
        command,
        code,
        script,
        language,
        args: fields.args.unwrap_or_default(),
        stop_on_error: fields.stop_on_error.unwrap_or(false),
        env: fields.env.unwrap_or_default(),
        cwd: fields.directory,
        timeout_ms: fields.timeout,
        stdin: fields.stdin.filter(|text| !text.is_empty()).map(Stdin::Text),
        ..Request::default()
    })
}

async fn execute(server: Arc<Server>, kind: Kind, body: Body) -> Result<Response, Refusal> {
    let request = parse(kind, &read(body).await?)?;
    let (mut job, _place) = server.start(request, Wants::default()).await?;
    let result = job.result().await?;
    if kind != Kind::Script {
        return Ok(reply(&outcome(&result)));
    }
    let steps = result.steps.as_deref().unwrap_or_default();
    let mut outcomes: Vec<Value> = steps.iter().map(outcome).collect();
    // A refusal, say, is no statement's result, and an empty list would read as success.
    if result.status != Status::Ok && steps.iter().all(|step| step.status != result.status) {
        let mut whole = outcome(&result);
        if !steps.is_empty() {
            (whole["stdout"], whole["stderr"]) = ("".into(), "".into());
        }
        outcomes.push(whole);
    }
    Ok(reply(&outcomes.into()))
}

fn outcome(result: &RunResult) -> Value {
    let mut fields = json!({
        "exitCode": result.exit_code.unwrap_or(-1),
        "stdout": result.stdout,
        "stderr": result.stderr,
        "status": result.status,
        "error": result.message.as_ref().filter(|_| result.status != Status::Ok),
        "message": result.message.as_ref().filter(|_| result.status == Status::Ok),
        "value": result.value,
        "statement": result.statement,
        "edited": result.edited,
        "truncated": result.truncated.then_some(true),
        "logPath": result.log_path.as_ref().map(|path| path.to_string_lossy()),
    });
    fields.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
    fields
}
