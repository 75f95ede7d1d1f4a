//! Where a run's output goes: into its result, its log and its feeds, in bounded memory.

mod clean;
mod colours;
mod feed;
mod readers;
mod result_output;
mod scanner;
mod store;
#[cfg(test)]
mod tests;
mod transcript;

use std::sync::Arc;

use runcode_languages::ErrorFilter;

pub use self::clean::clean;
pub use self::colours::Style;
pub use self::feed::{Chunk, Feed, Taken};
pub use self::readers::{Block, Frame, FrameReader, StyledPart, TextReader};
use self::result_output::ResultOutput;
pub(crate) use self::scanner::{Passage, Scanner};
pub(crate) use self::transcript::{Position, Transcript};
use crate::model::event::{Event, Stream};
use crate::model::result::RunResult;
use crate::os::workspace::Workspace;

/// Receives one run's output.
pub(crate) struct Capture {
    feeds: Vec<Feed>,
    closer: Arc<FeedCloser>,
    workspace: Arc<Workspace>,
    /// Indexed by [`Stream`].
    filters: [Option<ErrorFilter>; 2],
    /// What the run's result will hold. Output after the result goes only to the feeds.
    run: Option<ResultOutput>,
    /// What the current statement's result will hold, in a script.
    step: Option<ResultOutput>,
}

/// Ends the feeds when the last capture of a run is dropped.
struct FeedCloser {
    feeds: Vec<Feed>,
    transcript: Option<Arc<Transcript>>,
    on_event: Box<dyn Fn(Event) + Send + Sync>,
}

impl Drop for FeedCloser {
    fn drop(&mut self) {
        self.feeds.iter().for_each(Feed::close);
        self.transcript.iter().for_each(|transcript| transcript.close());
        (self.on_event)(Event::Closed);
    }
}

impl Capture {
    /// `on_event` gets [`Event::Output`] and [`Event::Closed`].
    pub fn new(
        feeds: Vec<Feed>,
        transcript: Option<Arc<Transcript>>,
        on_event: impl Fn(Event) + Send + Sync + 'static,
        workspace: Arc<Workspace>,
    ) -> Self {
        let closer =
            Arc::new(FeedCloser { feeds: feeds.clone(), transcript, on_event: Box::new(on_event) });
        Self {
            feeds,
            closer,
            workspace,
            filters: [None, None],
            run: Some(ResultOutput::default()),
            step: None,
        }
    }

    /// A capture for output that comes after the result, which goes only to the lossy feeds and the
    /// transcript. Those stay open until it is dropped.
    pub fn split_off_late(&self) -> Self {
        let feeds = self.feeds.iter().filter(|feed| !feed.is_lossless()).cloned().collect();
        let (closer, workspace) = (Arc::clone(&self.closer), Arc::clone(&self.workspace));
        Self { feeds, closer, workspace, filters: [None, None], run: None, step: None }
    }

    /// Passes one stream through a filter from now on.
    pub fn filter(&mut self, stream: Stream, filter: ErrorFilter) {
        self.flush();
        self.filters[stream as usize] = Some(filter);
    }

    pub fn push(&mut self, stream: Stream, bytes: &[u8]) {
        match &mut self.filters[stream as usize] {
            Some(filter) => {
                let mut passed = Vec::with_capacity(bytes.len());
                filter.push(bytes, &mut passed);
                self.deliver(stream, &passed);
            }
            None => self.deliver(stream, bytes),
        }
    }

    /// Replaces all output so far, in the result and for the displays. Lossless feeds and the
    /// transcript keep what they were given.
    pub fn replace(&mut self, pieces: &[(Stream, &[u8])]) {
        self.flush();
        if let Some(run) = &mut self.run {
            *run = ResultOutput::default();
            pieces.iter().for_each(|(stream, bytes)| run.push(*stream, bytes, &self.workspace));
        }
        self.feeds.iter().filter(|feed| !feed.is_lossless()).for_each(|feed| feed.replace(pieces));
        (self.closer.on_event)(Event::Output);
    }

    /// If only the end of the stream is still needed, returns how many bytes of it. The rest of a
    /// flood can then be discarded unread.
    pub fn wants_only_last(&self, stream: Stream) -> Option<usize> {
        let is_filtered = self.filters[stream as usize].is_some();
        let has_readers = !self.feeds.is_empty() || self.closer.transcript.is_some();
        if has_readers || self.step.is_some() || is_filtered {
            return None;
        }
        self.run.as_ref()?.wants_only_last(stream)
    }

    /// Counts bytes that were discarded, as [`Self::wants_only_last`] allowed.
    pub fn skip(&mut self, stream: Stream, count: usize) {
        if let Some(run) = &mut self.run {
            run.skip(stream, count);
        }
    }

    /// Whether a filter is holding back an unfinished line, which only [`Self::flush`] would
    /// release.
    pub fn is_holding(&self) -> bool {
        self.filters.iter().flatten().any(ErrorFilter::is_holding)
    }

    /// Passes on what the filters are holding back.
    pub fn flush(&mut self) {
        for stream in Stream::BOTH {
            let Some(filter) = &mut self.filters[stream as usize] else { continue };
            let mut held = Vec::new();
            filter.flush(&mut held);
            self.deliver(stream, &held);
        }
    }

    /// Waits until every lossless feed can take more.
    pub async fn room(&self) {
        for feed in &self.feeds {
            feed.room().await;
        }
    }

    /// Starts recording one statement's output, for [`Self::end_step`].
    pub fn begin_step(&mut self) {
        self.step = Some(ResultOutput::default());
    }

    /// Puts the output since [`Self::begin_step`] into a statement's result.
    pub fn end_step(&mut self, result: &mut RunResult) {
        self.flush();
        self.step.take().unwrap_or_default().write_to(result, &self.workspace);
    }

    /// Puts all of the output into the run's result, and ends the lossless feeds.
    /// A second call changes nothing.
    pub fn finish(&mut self, result: &mut RunResult) {
        self.flush();
        if let Some(run) = self.run.take() {
            run.write_to(result, &self.workspace);
        }
        self.feeds.iter().filter(|feed| feed.is_lossless()).for_each(Feed::close);
    }

    fn deliver(&mut self, stream: Stream, bytes: &[u8]) {
        if bytes.is_empty() {
            return;
        }
        for output in self.run.iter_mut().chain(&mut self.step) {
            output.push(stream, bytes, &self.workspace);
        }
        if let Some(transcript) = &self.closer.transcript {
            transcript.push(stream, bytes, &self.workspace);
        }
        let mut was_any_empty = false;
        for feed in &self.feeds {
            was_any_empty |= feed.push(stream, bytes);
        }
        if was_any_empty {
            (self.closer.on_event)(Event::Output);
        }
    }
}
