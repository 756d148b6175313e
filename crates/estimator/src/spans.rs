//! Labels that mark spans of tokens, as in the BIO, BIOES, BILOU and BMES schemes.

/// A label such as `B-NP`, or a bare `B`. `B` begins a span, `I` or `M` is inside one, `E` or `L`
/// ends one, and `S` or `U` is a span by itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SpanLabel<'a> {
    /// Whether it belongs to the span of the token before.
    pub continues: bool,
    /// Whether the next token may belong to its span.
    pub stays_open: bool,
    /// What follows the hyphen.
    pub kind: &'a str,
}

impl<'a> SpanLabel<'a> {
    /// Reads `label`, unless that is outside every span.
    pub fn parse(label: &'a str) -> Option<Self> {
        let (position, kind) = label.split_once('-').unwrap_or((label, ""));
        let (continues, stays_open) = match position {
            "B" => (false, true),
            "I" | "M" => (true, true),
            "E" | "L" => (true, false),
            "S" | "U" => (false, false),
            _ => return None,
        };
        Some(Self {
            continues,
            stays_open,
            kind,
        })
    }
}

/// Which labels may follow which, so that every span is well formed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SpanScheme {
    needs_ends: bool,
}

impl SpanScheme {
    /// The scheme of `labels`. If one of them ends spans, every open span needs such an end, unless
    /// no label can stand alone, which would leave a single token without a tagging.
    pub fn of<'a>(labels: impl IntoIterator<Item = &'a str>) -> Self {
        let (mut has_end, mut has_single) = (false, false);
        for label in labels.into_iter().map(SpanLabel::parse) {
            has_end |= label.is_some_and(|label| label.continues && !label.stays_open);
            has_single |= label.is_none_or(|label| !label.continues && !label.stays_open);
        }
        Self {
            needs_ends: has_end && has_single,
        }
    }

    /// Whether `next` may follow `previous`. `None` is the start or the end of the sequence.
    pub fn allows(self, previous: Option<&str>, next: Option<&str>) -> bool {
        let open = previous
            .and_then(SpanLabel::parse)
            .filter(|label| label.stays_open);
        match next.and_then(SpanLabel::parse) {
            Some(next) if next.continues => open.is_some_and(|open| open.kind == next.kind),
            _ => open.is_none() || !self.needs_ends,
        }
    }
}
