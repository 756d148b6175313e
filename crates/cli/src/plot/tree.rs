//! A decision tree that grows from left to right, so that its text never has to shrink.

use plotters::{prelude::*, style::text_anchor::HPos};
use wideberth::tree::{Line, Rules};

use super::chart::{Area, Drawn, GREY, INK, LETTER_WIDTH, colour, label, render, style, tint};
use crate::failure::Result;

const LINE_HEIGHT: i32 = 19;
const BOX_HEIGHT: i32 = 2 * LINE_HEIGHT + 8;
const PADDING: i32 = 8;
/// The room between boxes: across, and down.
const GAP: (i32, i32) = (32, 8);
const LETTERS: usize = 64;

/// A node as a box of two lines of text.
struct Placed {
    texts: [String; 2],
    left: i32,
    width: i32,
    middle: i32,
    parent: Option<usize>,
    class: Option<usize>,
    is_open: bool,
}

pub fn tree(Rules(lines): &Rules) -> Result<String> {
    let boxes = place(lines);
    let right = boxes.iter().map(|node| node.left + node.width).max();
    let bottom = boxes.iter().map(|node| node.middle + BOX_HEIGHT / 2).max();
    let size = [right, bottom].map(|edge| (edge.unwrap_or(0) + PADDING) as u32);
    render(size.into(), |area| draw(&boxes, area))
}

fn texts(line: &Line) -> [String; 2] {
    let mut condition = if line.depth == 0 {
        "all rows".into()
    } else {
        line.condition.clone()
    };
    if line.hidden_leaves > 0 {
        condition += &format!(" (… {} leaves)", line.hidden_leaves);
    }
    let prediction = label(&line.prediction, LETTERS / 2);
    [
        label(&condition, LETTERS),
        format!("{prediction} ({})", line.support),
    ]
}

/// Gives each leaf a row and each depth a column, and centres each parent on its children.
fn place(lines: &[Line]) -> Vec<Placed> {
    let mut widths = Vec::new();
    for line in lines {
        let letters = texts(line).map(|text| text.chars().count() as i32);
        widths.resize(widths.len().max(line.depth + 1), 0);
        widths[line.depth] =
            widths[line.depth].max(letters[0].max(letters[1]) * LETTER_WIDTH as i32 + 2 * PADDING);
    }
    let (mut boxes, mut path, mut top) = (Vec::new(), Vec::new(), PADDING);
    for line in lines {
        path.truncate(line.depth);
        boxes.push(Placed {
            texts: texts(line),
            left: PADDING
                + widths[..line.depth]
                    .iter()
                    .map(|width| width + GAP.0)
                    .sum::<i32>(),
            width: widths[line.depth],
            middle: if line.is_open {
                0
            } else {
                top + BOX_HEIGHT / 2
            },
            parent: path.last().copied(),
            class: line.class,
            is_open: line.is_open,
        });
        path.push(boxes.len() - 1);
        top += if line.is_open { 0 } else { BOX_HEIGHT + GAP.1 };
    }
    for child in (0..boxes.len()).rev() {
        if let Some(parent) = boxes[child].parent {
            boxes[parent].middle += boxes[child].middle / 2;
        }
    }
    boxes
}

fn draw(boxes: &[Placed], area: &Area<'_>) -> Drawn {
    area.fill(&WHITE)?;
    for node in boxes {
        let Placed { left, middle, .. } = *node;
        if let Some(parent) = node.parent.map(|parent| &boxes[parent]) {
            let (start, bend) = (parent.left + parent.width, left - GAP.0 / 2);
            let path = [
                (start, parent.middle),
                (bend, parent.middle),
                (bend, middle),
                (left, middle),
            ];
            area.draw(&PathElement::new(path, GREY.stroke_width(2)))?;
        }
        let corners = [
            (left, middle - BOX_HEIGHT / 2),
            (left + node.width, middle + BOX_HEIGHT / 2),
        ];
        let fill = tint(
            colour(node.class.unwrap_or(0)),
            if node.is_open { 0.12 } else { 0.35 },
        );
        area.draw(&Rectangle::new(corners, fill.filled()))?;
        for (text, y) in node.texts.iter().zip([-LINE_HEIGHT / 2, LINE_HEIGHT / 2]) {
            area.draw_text(text, &style(&INK, HPos::Left), (left + PADDING, middle + y))?;
        }
    }
    area.present()
}
