//! A chart as plain data, and its one rendering as SVG.

use std::ops::Range;

use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use crate::{
    failure::{Failure, Result},
    printf::general,
    report::printable,
};

pub type Colour = RGBColor;
pub type Point = (f64, f64);

pub const INK: Colour = RGBColor(40, 40, 40);
pub const GREY: Colour = RGBColor(150, 150, 150);

/// The first seven stay distinct for the colour-blind (Okabe and Ito).
const PALETTE: [Colour; 10] = [
    RGBColor(0, 114, 178),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
    RGBColor(213, 94, 0),
    RGBColor(204, 121, 167),
    RGBColor(86, 180, 233),
    RGBColor(200, 190, 40),
    RGBColor(110, 70, 160),
    RGBColor(120, 80, 50),
    RGBColor(170, 20, 70),
];

const PLOT_SIZE: (u32, u32) = (620, 540);
const FONT: &str = "sans-serif";
const FONT_SIZE: u32 = 15;
/// A generous width for a letter, in pixels.
pub const LETTER_WIDTH: u32 = 8;
/// The most letters of a name, and of a title.
const LETTERS: (usize, usize) = (24, 70);
const LEGEND_ENTRIES: usize = 24;

/// The colour of the series at `position`.
pub fn colour(position: usize) -> Colour {
    PALETTE[position % PALETTE.len()]
}

/// `colour` at a `strength` from 0, which is white, to 1.
pub fn tint(RGBColor(red, green, blue): Colour, strength: f64) -> Colour {
    let mix = |channel: u8| (255.0 - strength * f64::from(255 - channel)).round() as u8;
    RGBColor(mix(red), mix(green), mix(blue))
}

pub struct Scale {
    title: String,
    pub range: Range<f64>,
    /// The categories, of which the one at `i` spans `i..i + 1`; none on a numeric scale.
    names: Vec<String>,
}

impl Scale {
    /// A numeric scale with some room around the finite ones of `values`.
    pub fn around(title: &str, values: impl IntoIterator<Item = f64>) -> Self {
        // Ticks cannot be placed on a range that overflows, or is lost in rounding.
        let finite = values.into_iter().filter(|value| value.abs() < 1e300);
        let extend = |(low, high): Point, (value, _): Point| (low.min(value), high.max(value));
        let (low, high) = (finite.map(|value| (value, value)).reduce(extend)).unwrap_or_default();
        let room = match 0.04 * (high - low) {
            room if room > 1e-12 * low.abs().max(1e-280) => room,
            _ => (1e-3 * low.abs()).max(0.5),
        };
        Self {
            title: title.into(),
            range: low - room..high + room,
            names: Vec::new(),
        }
    }

    /// A numeric scale from 0 to a little past `most`.
    pub fn counting(title: &str, most: f64) -> Self {
        let mut scale = Self::around(title, [0.0, most]);
        scale.range.start = 0.0;
        scale
    }

    pub fn named(title: &str, names: Vec<String>) -> Self {
        Self {
            title: title.into(),
            range: 0.0..names.len().max(1) as f64,
            names: names.iter().map(|name| label(name, LETTERS.0)).collect(),
        }
    }

    fn ticks(&self) -> usize {
        if self.names.is_empty() { 7 } else { 0 }
    }

    /// A tick's number, with the digits that tell it from its neighbours.
    fn tick(&self, value: f64) -> String {
        let Range { start, end } = self.range;
        let digits = (start.abs().max(end.abs()) / (end - start)).log10() + 3.0;
        let is_zero = value.abs() < 1e-9 * (end - start);
        general(if is_zero { 0.0 } else { value }, (digits as usize).max(7))
    }

    /// The width of the longest label, in pixels.
    fn label_width(&self) -> u32 {
        let letters = self.names.iter().map(|name| name.chars().count()).max();
        let number = || self.tick(self.range.end.round()).len().max(5) + 1;
        LETTER_WIDTH * letters.unwrap_or_else(number) as u32
    }
}

pub enum Mark {
    Dot(Point, Colour),
    Line(Vec<Point>, Colour),
    /// A filled rectangle between two corners.
    Block([Point; 2], Colour),
    Text(Point, String, Colour),
    /// A short text on a disc, which stays legible among dots.
    Badge(Point, String),
}

pub struct Chart {
    pub title: String,
    pub x: Scale,
    pub y: Scale,
    /// Later marks cover earlier ones.
    pub marks: Vec<Mark>,
    pub legend: Vec<(String, Colour)>,
}

/// A user's text as one short line. The back end escapes it.
pub fn label(text: &str, letters: usize) -> String {
    let text = printable(text).replace('\n', " ");
    match text.char_indices().nth(letters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

pub fn style(colour: &Colour, anchor: HPos) -> TextStyle<'_> {
    let font = TextStyle::from((FONT, FONT_SIZE).into_font());
    font.color(colour).pos(Pos::new(anchor, VPos::Center))
}

/// The SVG that `draw` makes of an area of `size` pixels.
pub fn render(size: (u32, u32), draw: impl FnOnce(&Area<'_>) -> Drawn) -> Result<String> {
    let mut svg = String::new();
    let drawn = draw(&SVGBackend::with_string(&mut svg, size).into_drawing_area());
    drawn.map_err(|error| Failure::Other(format!("the plot cannot be drawn: {error}")))?;
    Ok(svg)
}

impl Chart {
    pub fn new(title: impl Into<String>, x: Scale, y: Scale, marks: Vec<Mark>) -> Self {
        Self {
            title: title.into(),
            x,
            y,
            marks,
            legend: Vec::new(),
        }
    }

    pub fn to_svg(&self) -> Result<String> {
        let names = self
            .legend
            .iter()
            .map(|(name, _)| name.chars().count().min(LETTERS.0));
        let legend = names
            .max()
            .map_or(0, |letters| 40 + LETTER_WIDTH * letters as u32);
        let (left, bottom) = self.margins();
        let size = (left + PLOT_SIZE.0 + legend, bottom + PLOT_SIZE.1);
        render(size, |area| self.draw(area))
    }

    /// Whether the names along the bottom only fit if they stand upright.
    fn is_crowded(&self) -> bool {
        (self.x.label_width() + LETTER_WIDTH) * self.x.names.len() as u32 > PLOT_SIZE.0 - 40
    }

    fn margins(&self) -> (u32, u32) {
        let bottom = if self.is_crowded() {
            self.x.label_width()
        } else {
            FONT_SIZE
        };
        (self.y.label_width() + 40, bottom + 35)
    }

    fn draw(&self, whole: &Area<'_>) -> Drawn {
        let (left, bottom) = self.margins();
        whole.fill(&WHITE)?;
        let (area, legend) = whole.split_horizontally(left + PLOT_SIZE.0);
        let mut chart = ChartBuilder::on(&area)
            .caption(label(&self.title, LETTERS.1), (FONT, 20))
            .margin(15)
            .y_label_area_size(left)
            .x_label_area_size(bottom)
            .build_cartesian_2d(self.x.range.clone(), self.y.range.clone())?;
        (chart.configure_mesh().disable_mesh())
            .x_labels(self.x.ticks())
            .y_labels(self.y.ticks())
            .x_label_formatter(&|&value| self.x.tick(value))
            .y_label_formatter(&|&value| self.y.tick(value))
            .x_desc(label(&self.x.title, LETTERS.1))
            .y_desc(label(&self.y.title, LETTERS.1))
            .label_style((FONT, FONT_SIZE))
            .axis_desc_style((FONT, FONT_SIZE + 2))
            .draw()?;

        let pixel = |point: &Point| chart.backend_coord(point);
        for mark in &self.marks {
            match mark {
                Mark::Dot(at, colour) => {
                    whole.draw(&Circle::new(pixel(at), 3, colour.mix(0.7).filled()))?;
                }
                Mark::Line(points, colour) => {
                    let path = Vec::from_iter(points.iter().map(pixel));
                    whole.draw(&PathElement::new(path, colour.stroke_width(2)))?;
                }
                Mark::Block(corners, colour) => {
                    whole.draw(&Rectangle::new(
                        corners.each_ref().map(pixel),
                        colour.filled(),
                    ))?;
                }
                Mark::Badge(at, text) => {
                    whole.draw(&Circle::new(pixel(at), 11, WHITE.mix(0.85).filled()))?;
                    whole.draw(&Circle::new(pixel(at), 11, INK))?;
                    whole.draw_text(text, &style(&INK, HPos::Center), pixel(at))?;
                }
                Mark::Text(at, text, colour) => {
                    let text = label(text, LETTERS.0);
                    whole.draw_text(&text, &style(colour, HPos::Center), pixel(at))?;
                }
            }
        }
        for (position, name) in self.x.names.iter().enumerate() {
            let (x, y) = pixel(&(position as f64 + 0.5, self.y.range.start));
            let upright = style(&INK, HPos::Right).transform(FontTransform::Rotate270);
            match self.is_crowded() {
                true => whole.draw_text(name, &upright, (x, y + 8))?,
                false => whole.draw_text(name, &style(&INK, HPos::Center), (x, y + 16))?,
            }
        }
        for (position, name) in self.y.names.iter().enumerate() {
            let (x, y) = pixel(&(self.x.range.start, position as f64 + 0.5));
            whole.draw_text(name, &style(&INK, HPos::Right), (x - 8, y))?;
        }
        for ((name, colour), y) in self
            .legend
            .iter()
            .take(LEGEND_ENTRIES)
            .zip((60..).step_by(20))
        {
            legend.draw(&Circle::new((8, y), 5, colour.filled()))?;
            legend.draw_text(&label(name, LETTERS.0), &style(&INK, HPos::Left), (20, y))?;
        }
        whole.present()
    }
}
