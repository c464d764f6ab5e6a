//! What both plots share: a frame with lambda along it, lines, and names beside their ends.

use std::error::Error;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;

/// plotters draws on whole units, so the canvas has two to a pixel to keep lines smooth.
const CANVAS: (u32, u32) = (1800, 1080);
/// The height of a line of text, in canvas units.
const LINE: i32 = 34;
/// A generous mean width of a character.
const LETTER: i32 = 15;
/// Wider names lose their middle.
const NAME_WIDTH: usize = 460;
/// The gap between the frame and the names, which their leaders cross.
const LEADER: i32 = 44;

/// Text and axes.
const INK: RGBColor = RGBColor(0x22, 0x29, 0x33);
/// Whatever is not named.
pub const MUTED: RGBColor = RGBColor(0x6b, 0x74, 0x80);
/// Colours dark enough for text on white.
pub const PALETTE: [RGBColor; 10] = [
    RGBColor(0x1b, 0x62, 0xb5),
    RGBColor(0xc8, 0x4e, 0x00),
    RGBColor(0x11, 0x80, 0x4f),
    RGBColor(0xb8, 0x1f, 0x5e),
    RGBColor(0x6f, 0x42, 0xc1),
    RGBColor(0x8a, 0x6d, 0x00),
    RGBColor(0x00, 0x7f, 0x94),
    RGBColor(0x7a, 0x42, 0x28),
    RGBColor(0xb0, 0x3f, 0xb8),
    RGBColor(0x2b, 0x34, 0x70),
];

/// The outcome of drawing.
pub type Drawn = Result<(), Box<dyn Error>>;

/// A line that has a name.
pub struct Series {
    /// Any text.
    pub name: String,
    /// Pairs of lambda and a value, with lambda falling.
    pub points: Vec<(f64, f64)>,
    /// The colour of the line and of its name.
    pub color: RGBColor,
}

/// What a plot shows besides its own marks.
pub struct Figure<'a> {
    /// The heading.
    pub title: &'a str,
    /// The line under the heading.
    pub subtitle: &'a str,
    /// What the vertical axis measures.
    pub quantity: &'a str,
    /// The horizontal axis.
    pub lambdas: Axis,
    /// The vertical axis.
    pub values: Axis,
    /// Pairs of lambda, falling, and the number of nonzero weights there.
    pub nonzero: Vec<(f64, usize)>,
    /// The named lines, at most one for each colour of the palette, the foremost first.
    pub series: Vec<Series>,
}

/// A figure being drawn.
pub struct Canvas<'a> {
    root: DrawingArea<SVGBackend<'a>, Shift>,
    /// The area inside the axes, which takes pairs of lambda and a value.
    pub frame: DrawingArea<SVGBackend<'a>, Cartesian2d<Axis, Axis>>,
}

impl Figure<'_> {
    /// The SVG document, with whatever `background` draws under the named lines.
    pub fn render(&self, background: impl FnOnce(&Canvas) -> Drawn) -> String {
        let mut svg = String::new();
        self.draw(&mut svg, background).expect("drawing into a string cannot fail");
        let size = |scale| format!(r#"width="{}" height="{}""#, CANVAS.0 / scale, CANVAS.1 / scale);
        svg.replacen(&size(1), &size(2), 1)
    }

    fn draw(&self, svg: &mut String, background: impl FnOnce(&Canvas) -> Drawn) -> Drawn {
        let names: Vec<String> = self.series.iter().map(|series| label(&series.name)).collect();
        let widest = names.iter().map(|name| width(name)).fold(width("nonzero"), i32::max);
        let root = SVGBackend::with_string(svg, CANVAS).into_drawing_area();
        root.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&root)
            .margin(LINE)
            .margin_top(5 * LINE)
            .margin_right(LEADER + widest + LINE)
            .x_label_area_size(LINE * 5 / 2)
            .y_label_area_size(2 * LINE + LETTER * self.values.label_length() as i32)
            .build_cartesian_2d(self.lambdas.clone(), self.values.clone())?;
        chart
            .configure_mesh()
            .bold_line_style(MUTED.mix(0.16).stroke_width(2))
            .axis_style(MUTED.stroke_width(2))
            .set_all_tick_mark_size(8)
            .label_style(font(INK))
            .x_desc("lambda (log scale, falling)")
            .y_desc(self.quantity)
            .draw()?;
        let heading = ("sans-serif", 44, FontStyle::Bold).into_font().color(&INK);
        root.draw_text(self.title, &heading, (LINE, LINE))?;

        let canvas = Canvas { frame: chart.plotting_area().clone(), root };
        canvas.text(self.subtitle, (LINE, 3 * LINE), HPos::Left, MUTED)?;
        canvas.counts(&self.nonzero)?;
        background(&canvas)?;
        for series in self.series.iter().rev() {
            canvas.line(&series.points, series.color.stroke_width(4))?;
        }
        canvas.names(&self.series, &names)
    }
}

impl Canvas<'_> {
    /// Joins `points`, and marks each of them if they are few.
    pub fn line(&self, points: &[(f64, f64)], style: ShapeStyle) -> Drawn {
        self.frame.draw(&PathElement::new(points, style))?;
        if points.len() <= 12 {
            for &point in points {
                self.frame.draw(&Circle::new(point, 2 * style.stroke_width, style.filled()))?;
            }
        }
        Ok(())
    }

    /// Draws a dashed upright at each lambda, then its note beside it, each on a row of its own.
    /// The notes go at the end that is further from the value `busy`.
    pub fn rules(&self, rules: &[(f64, String)], busy: f64) -> Drawn {
        let (across, down) = self.frame.get_pixel_range();
        for x in rules.iter().map(|&(lambda, _)| self.x(lambda)) {
            for y in down.clone().step_by(20) {
                let dash = [(x, y), (x, down.end.min(y + 11))];
                self.root.draw(&PathElement::new(dash, INK.stroke_width(2)))?;
            }
        }
        let low = self.frame.map_coordinate(&(0.0, busy)).1 > down.start.midpoint(down.end);
        for (row, (lambda, note)) in (1..).zip(rules) {
            let y = if low { down.start + LINE * row } else { down.end - LINE * row };
            let x = self.x(*lambda);
            let (start, end, side) = match x + width(note) < across.end {
                true => (x + 10, x + width(note), HPos::Left),
                false => (x - 10, x - width(note), HPos::Right),
            };
            let backing = [(start, y - LINE / 2), (end, y + LINE / 2)];
            self.root.draw(&Rectangle::new(backing, WHITE.mix(0.85).filled()))?;
            self.text(note, (start, y), side, INK)?;
        }
        Ok(())
    }

    fn x(&self, lambda: f64) -> i32 {
        self.frame.map_coordinate(&(lambda, 0.0)).0
    }

    fn text(&self, text: &str, at: (i32, i32), side: HPos, color: RGBColor) -> Drawn {
        Ok(self.root.draw_text(text, &font(color).pos(Pos::new(side, VPos::Center)), at)?)
    }

    /// Writes as many counts of nonzero weights above the frame as have room.
    fn counts(&self, nonzero: &[(f64, usize)]) -> Drawn {
        let (across, down) = self.frame.get_pixel_range();
        let y = down.start - LINE / 2;
        let mut free_below = i32::MAX;
        for &(lambda, count) in nonzero.iter().rev() {
            if self.x(lambda) < free_below {
                self.text(&count.to_string(), (self.x(lambda), y), HPos::Center, MUTED)?;
                free_below = self.x(lambda) - 8 * LETTER;
            }
        }
        self.text("nonzero", (across.end + LEADER, y), HPos::Left, MUTED)
    }

    /// Writes each name to the right of its line's end, moved just enough to overlap no other.
    fn names(&self, series: &[Series], names: &[String]) -> Drawn {
        let (across, down) = self.frame.get_pixel_range();
        let mut ends: Vec<_> = (series.iter().zip(names))
            .filter_map(|(series, name)| {
                Some((self.frame.map_coordinate(series.points.last()?), name, series.color))
            })
            .collect();
        ends.sort_by_key(|&((_, y), ..)| y);
        let mut above = down.start - LINE / 2;
        for (rank, &(end, name, color)) in ends.iter().enumerate() {
            let lowest = down.end - LINE * (ends.len() - rank - 1) as i32;
            let y = end.1.max(above + LINE).min(lowest);
            let leader = [end, (across.end, end.1), (across.end + LEADER - 8, y)];
            self.root.draw(&PathElement::new(leader, color.mix(0.45).stroke_width(1)))?;
            self.text(name, (across.end + LEADER, y), HPos::Left, color)?;
            above = y;
        }
        Ok(())
    }
}

/// The indices of `lambdas` from the largest down, less those too close on `axis` to tell apart.
/// This bounds the size of a plot whatever the grid's.
pub fn visible(lambdas: &[f64], axis: &Axis) -> Vec<usize> {
    const STEPS: f64 = 200.0;
    let mut order: Vec<usize> = (0..lambdas.len()).collect();
    // Rising at first, so that the smallest lambda, where the names point, is always kept.
    order.sort_by(|&a, &b| lambdas[a].total_cmp(&lambdas[b]));
    order.dedup_by_key(|index| (axis.fraction(lambdas[*index]) * STEPS) as usize);
    order.reverse();
    order
}

fn font(color: RGBColor) -> TextStyle<'static> {
    ("sans-serif", 32).into_font().color(&color)
}

/// A name that fits the margin and that XML can hold. plotters escapes the markup.
fn label(name: &str) -> String {
    let printable = |letter: char| match letter {
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if letter.is_control() => ' ',
        _ => letter,
    };
    let length = name.chars().count();
    let room = (NAME_WIDTH * length / width(name).max(1) as usize).min(40);
    let letters = name.chars().map(printable);
    if length <= room {
        return letters.collect();
    }
    // The end is kept because it holds a category's level.
    letters.clone().take(room / 2).chain(['…']).chain(letters.skip(length - room / 2 + 1)).collect()
}

/// Roughly how wide `text` is. Only the viewer knows the font.
fn width(text: &str) -> i32 {
    let width = |letter: char| match letter {
        '\u{2e80}'.. => 2 * LETTER,
        _ if letter.is_uppercase() => LETTER * 4 / 3,
        _ => LETTER,
    };
    text.chars().map(width).fold(0, i32::saturating_add)
}
