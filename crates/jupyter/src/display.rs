//! Chooses what to show of a value that a kernel offers in several forms.

use std::borrow::Cow;

use base64::Engine as _;
use serde_json::Value;

/// The types of picture, best first, each with its file's extension.
const PICTURES: [(&str, &str); 4] =
    [("image/png", "png"), ("image/jpeg", "jpg"), ("image/gif", "gif"), ("image/svg+xml", "svg")];

/// What can be shown of one value.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Display {
    pub text: Option<String>,
    /// A file's extension and its bytes.
    pub picture: Option<(&'static str, Vec<u8>)>,
    /// Says what could not be shown.
    pub warning: Option<String>,
}

/// Text, which may come as a list of lines.
pub fn text(value: &Value) -> Option<Cow<'_, str>> {
    let lines = || Some(value.as_array()?.iter().filter_map(Value::as_str).collect());
    value.as_str().map(Cow::Borrowed).or_else(lines)
}

/// Whether the plain form only names the object, as `<IPython.core.display.HTML object>` does.
fn is_placeholder(plain: &str) -> bool {
    let plain = plain.trim();
    plain.is_empty() || (plain.starts_with('<') && plain.ends_with('>') && !plain.contains('\n'))
}

fn html_as_text(html: &str) -> String {
    // The library gives each cell of a table a line of its own, and ignores tags that it doesn't know.
    let in_rows = |html: String, tag: &str| {
        html.replace(&format!("<{tag}"), "<cell").replace(&format!("</{tag}>"), "\u{e000}")
    };
    let html = ["td", "th"].into_iter().fold(html.to_owned(), in_rows);
    let text = nanohtml2text::html2text(&html).replace('\u{e000}', "\t");
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

fn rich_text(data: &Value) -> Option<String> {
    let form = |kind: &str| text(&data[kind]).map(Cow::into_owned);
    form("text/markdown")
        .or_else(|| Some(html_as_text(&form("text/html")?)).filter(|text| !text.is_empty()))
        .or_else(|| form("text/latex"))
        .or_else(|| serde_json::to_string_pretty(data.get("application/json")?).ok())
}

impl Display {
    /// `data` maps each MIME type to the value in that form.
    pub fn of(data: &Value) -> Self {
        let plain = text(&data["text/plain"]).map(Cow::into_owned);
        let mut display = Self { text: plain, ..Self::default() };
        let found =
            PICTURES.iter().find_map(|(kind, extension)| Some((text(&data[kind])?, *extension)));
        if let Some((content, extension)) = found {
            match decode(&content, extension) {
                Ok(bytes) => display.picture = Some((extension, bytes)),
                Err(error) => {
                    display.warning = Some(format!("a picture could not be read: {error}"))
                }
            }
            return display;
        }
        let kinds = data.as_object().into_iter().flat_map(|forms| forms.keys());
        let others: Vec<_> =
            kinds.map(String::as_str).filter(|kind| *kind != "text/plain").collect();
        let says_nothing = display.text.as_deref().is_none_or(is_placeholder);
        if let Some(rich) = says_nothing.then(|| rich_text(data)).flatten() {
            display.text = Some(rich);
        } else if (says_nothing && !others.is_empty())
            || others.iter().any(|it| it.contains("widget"))
        {
            display.warning = Some(format!("this output needs a browser: {}", others.join(", ")));
        }
        display
    }
}

/// Some kernels break Base64 into lines, and some leave out its padding.
fn decode(content: &str, extension: &str) -> Result<Vec<u8>, base64::DecodeError> {
    if extension == "svg" && content.contains('<') {
        return Ok(content.into());
    }
    let digits: String =
        content.trim_end_matches(['=', '\n', '\r', ' ']).split_ascii_whitespace().collect();
    base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn base64_needs_no_padding() {
        for digits in ["aGk", "aGk=\n", "aG\nk="] {
            let display = Display::of(&json!({ "image/jpeg": digits }));
            assert_eq!(display.picture, Some(("jpg", b"hi".to_vec())), "{digits}");
        }
        assert!(Display::of(&json!({ "image/png": "?" })).warning.is_some());
    }

    #[test]
    fn a_richer_form_is_used_only_in_place_of_a_placeholder() {
        let html = "<style>p {}</style><table><tr><th>a</th><th>b</th></tr><tr><td>1 &lt; 2</td><td>é</td></tr></table>";
        let shown = |plain| Display::of(&json!({ "text/plain": plain, "text/html": html })).text;
        assert_eq!(shown("<HTML object>").as_deref(), Some("a\tb\n1 < 2\té"));
        assert_eq!(shown("a b").as_deref(), Some("a b"));
        let script = Display::of(&json!({ "text/html": "<script>plot()</script>" }));
        assert_eq!(script.warning.as_deref(), Some("this output needs a browser: text/html"));
    }
}
