//! The sequence diagram as SVG. The explorer shows this very picture, and finds each step's parts by
//! their `data-step`. All geometry is here: the page copies the group `names` to keep it in view.

use maud::{Html, html};
use raftcheck_properties::{Index, Roster, What};
use raftcheck_system::ServerId;

use super::diagram::{
    Arrow, Leadership, Operation, arrows, commits, conclusion, leaderships, loop_start, operations,
};
use crate::escape::inert;
use crate::inspect::{Inspection, recorded};
use crate::trace::{Trace, TraceStep};

/// It tells an export from another picture.
pub(super) const TITLE: &str = "Sequence diagram";

const GUTTER: usize = 28;
const LANE: usize = 104;
/// How far a label starts to the right of its lane.
const INDENT: usize = 9;
const HEAD: usize = 28;
const ROW: usize = 32;
/// The height of a line of the caption, and a generous width for one of its letters.
const LINE: usize = 16;
const LETTER: usize = 7;

fn x(actor: ServerId) -> usize {
    GUTTER + LANE / 2 + actor.index() * LANE
}

fn y(step: usize) -> usize {
    HEAD + step * ROW
}

pub(crate) fn svg(run: &Inspection) -> String {
    let Inspection { trace, roster, .. } = run;
    let end = trace.steps.len() + 1;
    let actors = || ServerId::all(roster.names.len());
    let steps = || (1..).zip(&trace.steps);
    let label_end = |(number, step): (usize, &TraceStep)| {
        x(step.server) + INDENT + label(run, number).chars().count().max(12) * LETTER
    };
    let width = steps()
        .map(label_end)
        .fold(GUTTER + roster.names.len() * LANE, usize::max);
    let caption = caption(run, (width - GUTTER) / LETTER);
    let height = y(end) + caption.len() * LINE + if caption.is_empty() { 0 } else { LINE };
    let picture = html! {
        svg.diagram xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 " (width) " " (height) } width=(width) height=(height) role="img" {
            title { (TITLE) }
            style { (Html::from_already_escaped_const(raftcheck_page::DIAGRAM_STYLE)) }
            defs { marker #tip viewBox="0 0 8 8" refX="12" refY="4" markerWidth="8" markerHeight="8" markerUnits="userSpaceOnUse" orient="auto" { path d="M0 0L8 4L0 8z" {} } }
            rect.paper width=(width) height=(height) {}
            @for (number, step) in steps() {
                g.row.culprit[run.is_cause(number)] data-step=(number) {
                    title { (inert(&step.says)) }
                    rect y=(y(number) - ROW / 2) width=(width) height=(ROW) {}
                    text.number x=(GUTTER - 4) y=(y(number) + 4) { (number) }
                }
            }
            g.names {
                rect.paper width=(width) height=(HEAD) {}
                @for actor in actors() { text.name x=(x(actor)) y=(HEAD - 9) { (inert(roster.name(actor))) } }
            }
            @for actor in actors() { line.lane x1=(x(actor)) y1=(HEAD) x2=(x(actor)) y2=(y(end)) {} }
            @for leadership in leaderships(trace) { (draw_leadership(trace, &leadership, end)) }
            @for operation in operations(trace, roster) { (draw_operation(&operation, end)) }
            @for arrow in arrows(run) { (draw_arrow(&arrow, arrow.delivered.is_some_and(|step| run.is_aside(step)))) }
            @for (number, index) in commits(trace) { (draw_commit(run, number, index)) }
            @for (number, step) in steps() { (draw_step(number, step, run)) }
            @if let Some(first) = loop_start(trace) {
                path.repeat data-step=(first) d={ "M12 " (y(end) - ROW / 2) "H4V" (y(first) - ROW / 2) "H16m-4 -4l4 4l-4 4" } {}
            }
            g.caption.violation[trace.violation.is_some()] data-step=(trace.steps.len()) {
                @for (row, line) in (1..).zip(&caption) { text x=(GUTTER / 2) y=(y(end) + row * LINE) { (line) " " } }
            }
        }
    };
    picture.into_string()
}

/// The lines under the diagram, of at most `columns` letters, which say how the run ends.
fn caption(run: &Inspection, columns: usize) -> Vec<String> {
    let trace = run.trace;
    let again = loop_start(trace)
        .map(|first| format!("And from step {first} again, in ever higher terms, for ever."));
    let sentences = again
        .into_iter()
        .chain(conclusion(trace))
        .chain(
            run.cause
                .iter()
                .map(|cause| format!("Step {} {}", cause.step, cause.words)),
        )
        .map(|sentence| inert(&sentence));
    let options =
        textwrap::Options::new(columns).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = |sentence: String| {
        textwrap::wrap(&sentence, &options)
            .into_iter()
            .map(String::from)
            .collect::<Vec<_>>()
    };
    sentences.flat_map(lines).collect()
}

fn draw_leadership(
    trace: &Trace,
    &Leadership {
        server,
        term,
        elected,
        ended,
    }: &Leadership,
    end: usize,
) -> Html {
    let term = trace.term_number(term);
    let colour = term % 8;
    html! {
        g.reign data-step=(elected) {
            rect.{ "term-" (colour) } x=(x(server) - 6) y=(y(elected)) width="12" height=(y(ended.unwrap_or(end)) - y(elected)) rx="3" {}
            text.note x=(x(server) - 9) y=(y(elected) + 14) { "leads " (term) }
        }
    }
}

fn draw_operation(
    Operation {
        client,
        called,
        answer,
        ..
    }: &Operation,
    end: usize,
) -> Html {
    let last = answer.as_ref().map_or(end, |(answered, _)| *answered);
    html! { rect.operation.open[answer.is_none()] data-step=(called) x=(x(*client) - 6) y=(y(*called)) width="12" height=(y(last) - y(*called)) rx="3" {} }
}

fn draw_arrow(
    Arrow {
        from,
        to,
        sent,
        delivered,
        label,
    }: &Arrow,
    is_aside: bool,
) -> Html {
    let tail = (x(*from), y(*sent));
    let tip = x(*to);
    html! {
        @if let Some(delivered) = *delivered {
            line.arrow.aside[is_aside] data-step=(delivered) x1=(tail.0) y1=(tail.1) x2=(tip) y2=(y(delivered)) {}
        } @else {
            line.arrow.lost data-step=(sent) x1=(tail.0) y1=(tail.1) x2=((tail.0 + 3 * tip) / 4) y2=(tail.1 + ROW / 2) { title { (inert(label)) } }
        }
    }
}

/// A leader commits. Any other server only learns of it.
fn draw_commit(run: &Inspection, number: usize, index: Index) -> Html {
    let step = &run.trace.steps[number - 1];
    let leads = step.view.leads();
    let verb = if leads { "commits" } else { "commit" };
    let words = format!("{verb} {}", recorded::index(run.trace, index));
    html! {
        g.commit.by-leader[leads] data-step=(number) {
            path d={ "M" (x(step.server)) " " (y(number) - 9) "l9 9l-9 9l-9 -9z" } {}
            // In a recorded log, a commit is a step of its own, with this label already.
            @if input_label(step, &run.roster) != words { text.label x=(x(step.server) + INDENT + 2) y=(y(number) + 11) { (words) } }
        }
    }
}

fn label(run: &Inspection, number: usize) -> String {
    let cause = run.cause.iter().filter(|cause| cause.step == number);
    let mark: String = cause.map(|cause| format!(" ✗ {}", cause.mark)).collect();
    input_label(&run.trace.steps[number - 1], &run.roster) + &mark
}

fn input_label(step: &TraceStep, roster: &Roster) -> String {
    match step.cause.what {
        What::Invoke { request } => roster.command(request.command),
        What::Answer { outcome, .. } => format!("gets {}", roster.outcome(outcome)),
        What::Restart => "crash".to_owned(),
        What::ChangeMembership => "new config".to_owned(),
        What::InstallSnapshot { last } => format!("snapshot {last}"),
        What::ConfirmRequest { .. } => "still leader?".to_owned(),
        What::AppendAccepted { last } => format!("ack {last}"),
        _ => roster
            .label(&step.cause)
            .replace(" of indexes", "")
            .replace(" of index", "")
            .replace(" at index", "")
            .replace("election timeout", "timeout"),
    }
}

fn draw_step(number: usize, step: &TraceStep, run: &Inspection) -> Html {
    let x = x(step.server);
    let y = y(number);
    html! {
        g.event.aside[run.is_aside(number)].culprit[run.is_cause(number)] data-step=(number) {
            @if step.cause.what.restarts() {
                path.crash d={ "M" (x - 6) " " (y - 6) "l12 12m0 -12l-12 12" } {}
            } @else {
                circle cx=(x) cy=(y) r="4" {}
            }
            @if run.is_cause(number) { circle.ring cx=(x) cy=(y) r="11" {} }
            text.label x=(x + INDENT) y=(y - 5) { (inert(&label(run, number))) }
        }
    }
}
