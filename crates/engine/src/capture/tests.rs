use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::store::{Store, WHOLE};
use super::*;

const PLAIN: &[&[u8]] = &[
    b"word ",
    b"\n",
    b"\r\n",
    b"\t",
    b"\0",
    b"\xff",
    b"\xe2\x82",
    b"\xe2\x82\xac",
    b"\xc2\xa3",
    b"\xf0\x9f\xa6\x80",
    b"\x1b[1;31m",
    b"\x1b]0;title\x07",
    b"\x1b]8;;x\x1b\\",
];
const MOVING: &[&[u8]] = &[b"\r", b"\x08", b"\x1b[K", b"\x1b[2K", b"\x1b[3G", b"\x1b", b"\x1b["];

/// Output made of the given parts, cut into chunks anywhere.
fn chunks_of(parts: Vec<&'static [u8]>) -> impl Strategy<Value = Vec<Vec<u8>>> {
    let bytes = prop::collection::vec(prop::sample::select(parts), 0..40).prop_map(|p| p.concat());
    (bytes, prop::collection::vec(1..9_usize, 1..20)).prop_map(|(mut bytes, sizes)| {
        let mut sizes = sizes.into_iter().cycle();
        let mut chunks = Vec::new();
        while !bytes.is_empty() {
            chunks.push(bytes.drain(..sizes.next().unwrap().min(bytes.len())).collect());
        }
        chunks
    })
}

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(1), cases: 1000, failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn any_split_gives_the_same_frames(chunks in chunks_of([PLAIN, MOVING].concat())) {
        let (feed, mut reader) = (Feed::lossy(), FrameReader::default());
        let mut lines = Vec::new();
        for chunk in chunks.iter().map(Vec::as_slice).chain([&b"\n"[..]]) {
            feed.push(Stream::Stdout, chunk);
            lines.extend(reader.read(&feed).unwrap().blocks.into_iter().flat_map(|b| b.lines));
        }
        let whole = clean(&chunks.concat());
        prop_assert!(!whole.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        prop_assert_eq!(lines.join("\n"), whole);
    }

    #[test]
    fn any_split_streams_the_text_of_the_result(chunks in chunks_of(PLAIN.to_vec())) {
        let (feed, mut reader) = (Feed::lossless(), TextReader::default());
        let mut pieces = Vec::new();
        for chunk in &chunks {
            feed.push(Stream::Stderr, chunk);
            pieces.extend(reader.read(&feed.take(usize::MAX)));
        }
        feed.close();
        pieces.extend(reader.read(&feed.take(usize::MAX)));
        let text: String = pieces.into_iter().map(|(_, text)| text).collect();
        prop_assert_eq!(text, clean(&chunks.concat()));
    }
}

#[test]
fn a_rewritten_line_streams_on_a_line_of_its_own() {
    let (feed, mut reader) = (Feed::lossless(), TextReader::default());
    let mut text = String::new();
    for bytes in ["10%", "\r", "90%", "\rdone\n"] {
        feed.push(Stream::Stdout, bytes.as_bytes());
        text.extend(reader.read(&feed.take(usize::MAX)).into_iter().map(|(_, text)| text));
    }
    assert_eq!(text, "10%\n90%\ndone\n");
}

#[test]
fn a_stream_is_whole_up_to_the_limit_and_cut_between_characters_after_it() {
    let mut store = Store::default();
    store.push(&vec![b'x'; WHOLE]);
    assert_eq!(store.text().0.len(), WHOLE);

    let mut store = Store::default();
    format!("a{}z", "€".repeat(WHOLE)).as_bytes().chunks(7777).for_each(|c| store.push(c));
    let (text, _) = store.text();
    assert!(text.len() <= WHOLE && text.starts_with("a€") && text.ends_with("€z"));
    assert!(text.contains("bytes left out") && !text.contains('\u{fffd}'));
}

#[test]
fn a_display_that_falls_behind_gets_the_newest_lines_and_a_count_of_the_rest() {
    let (feed, mut reader) = (Feed::lossy(), FrameReader::default());
    let output: String = (0..500_000).map(|n| format!("{n}\n")).collect();
    for chunk in output.as_bytes().chunks(65536) {
        feed.push(Stream::Stdout, chunk);
    }
    let (mut skipped, mut lines) = (0, Vec::new());
    while let Some(frame) = reader.read(&feed) {
        skipped += frame.skipped as usize;
        lines.extend(frame.blocks.into_iter().flat_map(|block| block.lines));
    }
    assert_eq!(lines.len(), 10_000);
    assert_eq!(lines.join("\n") + "\n", output[skipped..]);
}

#[test]
fn cleaning_does_not_take_a_stream_past_the_limit() {
    for (unit, count) in [
        (&b"\x1b[999Cx\n"[..], 6000),
        (b"\x1b[200Gx\n", 6000),
        (b"\xff", 400_000),
        (b"\xff\xffplain\n", 200_000),
    ] {
        let mut store = Store::default();
        store.push(&[b"first\n", &unit.repeat(count)[..], b"last"].concat());
        let (text, truncated) = store.text();
        assert!(truncated && (WHOLE / 2..=WHOLE).contains(&text.len()), "{}", unit.escape_ascii());
        assert!(text.starts_with("first\n") && text.ends_with("last"));
        assert_eq!(text.matches("bytes left out").count(), 1);
    }
}

#[test]
fn the_cursor_stops_at_a_right_edge() {
    let text = clean(&b"\x1b[200Cx".repeat(1000));
    assert!(text.len() < 2500 && text.ends_with("x x x"), "{}", text.len());
}
