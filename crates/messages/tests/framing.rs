//! However a stream is cut into packets, the same messages come out of it.
#![allow(clippy::unwrap_used)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use runcode_messages::{Command, ErrorCode, Id, Line, Lines, Message, Reply, Request, Stream};
use tokio::io::AsyncWriteExt;

fn lines_of(stream: Vec<u8>, packet: usize, limit: usize) -> Vec<Line> {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let (mut writer, reader) = tokio::io::duplex(packet);
        tokio::spawn(async move { writer.write_all(&stream).await });
        let (mut lines, mut found) = (Lines::new(reader), Vec::new());
        while let Some(line) = lines.next(limit).await.unwrap() {
            found.push(line);
        }
        found
    })
}

fn request() -> impl Strategy<Value = Message<Request>> {
    let text = || "(?s).{0,40}";
    let id = || prop_oneof![text().prop_map(Id::Text), any::<i64>().prop_map(Id::Number)];
    let body = prop_oneof![
        (text(), any::<Option<u64>>()).prop_map(|(command, timeout)| {
            Request::Command(Command { timeout, ..Command::new(command) })
        }),
        (id(), text(), any::<bool>()).prop_map(|(command_id, data, eof)| Request::Input {
            command_id,
            data,
            eof
        }),
        id().prop_map(|command_id| Request::Cancel { command_id }),
    ];
    (id(), body).prop_map(|(id, body)| Message { id, body })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn messages_survive_any_packets(sent in prop::collection::vec(request(), 0..6), packet in 1..99usize) {
        let stream = sent.iter().flat_map(Message::<Request>::encode).collect();
        let read = lines_of(stream, packet, 4096).into_iter().map(|line| match line {
            Line::Whole(line) => Message::<Request>::decode(&line).ok(),
            Line::TooLong(_) => None,
        });
        prop_assert_eq!(read.collect::<Option<Vec<_>>>(), Some(sent));
    }

    #[test]
    fn a_long_line_is_one_refusal(sizes in prop::collection::vec(0..60usize, 0..9), packet in 1..99usize) {
        let stream = sizes.iter().flat_map(|size| format!("{}\n", "x".repeat(*size)).into_bytes());
        let expected = sizes.iter().filter(|size| **size > 0).map(|&size| match size {
            ..=30 => Line::Whole(vec![b'x'; size]),
            _ => Line::TooLong(Id::default()),
        });
        prop_assert_eq!(lines_of(stream.collect(), packet, 30), expected.collect::<Vec<_>>());
    }

    #[test]
    fn a_cut_line_is_never_a_message(message in request(), cut in any::<prop::sample::Index>()) {
        let line = message.encode();
        let error = Message::<Request>::decode(&line[..cut.index(line.len() - 1)]).unwrap_err();
        prop_assert_eq!(error.code, ErrorCode::InvalidPayload);
    }
}

#[test]
fn a_reply_has_the_fixed_names() {
    let body = Reply::Output { stream: Stream::Stderr, data: "a\n".into() };
    let message = Message { id: Id::Text("7".into()), body };
    let mut wire: serde_json::Value = serde_json::from_slice(&message.encode()).unwrap();
    assert!(wire["timestamp"].take().as_u64().unwrap() > 1_700_000_000);
    let payload = serde_json::json!({ "commandId": "7", "stream": "stderr", "data": "a\n" });
    let all =
        serde_json::json!({ "id": "7", "type": "output", "timestamp": null, "payload": payload });
    assert_eq!(wire, all);
    assert_eq!(Message::<Reply>::decode(&message.encode()), Ok(message));
}

#[test]
fn a_fault_is_named() {
    for (line, cause) in [
        (r#"[1]"#, "not a JSON object"),
        (r#"{"id":"a","payload":{}}"#, "type: must be a string"),
        (r#"{"id":"a","type":"dance"}"#, "\"dance\" is not one of"),
        (r#"{"id":"a","type":"command","payload":["ls"]}"#, "payload: must be an object"),
        (r#"{"id":"a","type":"command","payload":{}}"#, "missing field `command`"),
        (r#"{"type":"command","payload":{"command":"a","timeout":-1}}"#, "payload.timeout"),
        (r#"{"type":"command","payload":{"command":"a","cwd":"b"}}"#, "unknown field `cwd`"),
    ] {
        let problem = Message::<Request>::decode(line.as_bytes()).unwrap_err().problem;
        assert!(problem.contains(cause), "{line}: {problem}");
    }
}
