//! One source line with a label, drawn by miette.
//!
//! miette panics on a label far to the right, prints a long line whole, passes controls through and
//! counts columns in bytes. So it gets a short, clean window of the line, and our own column.

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use super::text::{Palette, is_unprintable, printable};
use crate::yaml::{Position, Span};

/// Of a long line, about this many characters are shown, of which up to half come before the span.
const WINDOW: usize = 100;

#[derive(Debug, thiserror::Error)]
#[error("")]
struct Window {
    name: String,
    text: String,
    position: Position,
    label: LabeledSpan,
}

impl miette::Diagnostic for Window {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(std::iter::once(self.label.clone())))
    }
}

impl SourceCode for Window {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (Position { line, column }, whole) = (self.position, (0..self.text.len()).into());
        let (name, text) = (self.name.clone(), self.text.as_bytes());
        let contents = MietteSpanContents::new_named(name, text, whole, line - 1, column - 1, 1);
        Ok(Box::new(contents))
    }
}

pub fn draw(span: &Span, path: &str, label: &str, palette: Palette) -> String {
    let (source, position) = (span.source(), span.start());
    if source.is_secret() {
        let Position { line, column } = position;
        return format!(
            "  at: {}:{line}:{column}, which is not shown since it may hold a secret\n",
            printable(path)
        );
    }
    let line = source.line_range(position.line - 1);
    let start = span.range().start.clamp(line.start, line.end);
    let end = span.range().end.clamp(start, line.end);
    let before: String = clipped(source.slice(line.start..start).chars().rev(), WINDOW / 2)
        .chars()
        .rev()
        .collect();
    let underlined = clipped(
        source.slice(start..end).chars(),
        WINDOW - WINDOW / 10 - before.chars().count(),
    );
    let after = clipped(
        source.slice(end..line.end).chars(),
        WINDOW.saturating_sub(before.chars().count() + underlined.chars().count()),
    );
    let label = LabeledSpan::new(
        Some(printable(label)).filter(|label| !label.is_empty()),
        before.len(),
        underlined.len(),
    );
    let window = Window {
        name: printable(path),
        text: format!("{before}{underlined}{after}\n"),
        position,
        label,
    };

    let theme = if palette.is_colored {
        GraphicalTheme::unicode()
    } else {
        GraphicalTheme::unicode_nocolor()
    };
    let mut drawn = String::new();
    let handler = GraphicalReportHandler::new_themed(theme)
        .with_context_lines(0)
        .with_links(false)
        .without_syntax_highlighting();
    // Writing to a string does not fail.
    let _ = handler.render_report(&mut drawn, &window);
    // The heading is ours, so miette's empty one goes.
    drawn
        .split_inclusive('\n')
        .skip_while(|line| !line.contains('╭'))
        .collect()
}

fn clipped(mut characters: impl Iterator<Item = char>, most: usize) -> String {
    let clean = |character| match character {
        '\t' => ' ',
        _ if is_unprintable(character) => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    let mut text: String = characters.by_ref().take(most).map(clean).collect();
    text.extend(characters.next().map(|_| '…'));
    text
}
