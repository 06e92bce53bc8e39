//! A bitmap, and the shapes and text that charts are made of.

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont};
use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, Transform,
};

use super::colour::{INK, Rgb, mix};
use crate::{Error, Result};

/// Heights of text, in pixels.
pub(super) const TITLE: f32 = 24.0;
pub(super) const LABEL: f32 = 18.0;

/// An opaque bitmap.
#[derive(Debug, Clone, PartialEq)]
pub struct Picture {
    pixmap: Pixmap,
}

/// Where a line of text lies from its anchor, which is halfway up the letters.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and read from the bottom to the top.
    Upwards,
}

impl Picture {
    /// The width in pixels.
    pub fn width(&self) -> usize {
        self.pixmap.width() as usize
    }

    /// The height in pixels.
    pub fn height(&self) -> usize {
        self.pixmap.height() as usize
    }

    /// Red, green, blue and alpha of each pixel, row by row from the top left.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.pixmap.data().as_chunks().0
    }

    /// The bytes of a PNG file.
    ///
    /// # Errors
    /// If the encoder fails.
    pub fn to_png(&self) -> Result<Vec<u8>> {
        self.pixmap.encode_png().map_err(|_| Error::Numerical("the PNG encoder"))
    }

    pub(super) fn blank(width: usize, height: usize) -> Self {
        let mut pixmap =
            Pixmap::new(width as u32, height as u32).expect("layouts have bounded, positive sizes");
        pixmap.fill(Color::WHITE);
        Self { pixmap }
    }

    /// Sets each pixel of a rectangle to `colour(column, row)`, counted from its top left.
    pub(super) fn paint(
        &mut self,
        [left, top]: [usize; 2],
        [width, height]: [usize; 2],
        colour: impl Fn(usize, usize) -> Rgb,
    ) {
        let stride = self.width();
        let rows = self.pixmap.data_mut().as_chunks_mut::<4>().0.chunks_exact_mut(stride);
        for (row, pixels) in rows.skip(top).take(height).enumerate() {
            for (column, pixel) in pixels.iter_mut().skip(left).take(width).enumerate() {
                pixel[..3].copy_from_slice(&colour(column, row));
            }
        }
    }

    pub(super) fn line(&mut self, points: &[[f32; 2]], width: f32, colour: Rgb) {
        let stroke = Stroke {
            width,
            line_cap: LineCap::Round,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        if let Some(path) = through(points) {
            self.pixmap.stroke_path(&path, &solid(colour), &stroke, Transform::identity(), None);
        }
    }

    pub(super) fn dot(&mut self, [x, y]: [f32; 2], radius: f32, colour: Rgb) {
        self.fill(PathBuilder::from_circle(x, y, radius), colour);
    }

    pub(super) fn polygon(&mut self, corners: &[[f32; 2]], colour: Rgb) {
        self.fill(through(corners), colour);
    }

    fn fill(&mut self, path: Option<Path>, colour: Rgb) {
        if let Some(path) = path {
            self.pixmap.fill_path(
                &path,
                &solid(colour),
                FillRule::Winding,
                Transform::identity(),
                None,
            );
        }
    }

    /// Writes one line of `text`, cut short with an ellipsis where it is longer than `room`.
    pub(super) fn text(
        &mut self,
        text: &str,
        [x, y]: [f32; 2],
        size: f32,
        align: Align,
        room: f32,
    ) {
        let (font, stride, height) = (font(size), self.width() as i32, self.height() as i32);
        let (letters, length) = fit(&font, text, room);
        let mut pen = match align {
            Align::Left => 0.0,
            Align::Centre | Align::Upwards => -length / 2.0,
            Align::Right => -length,
        };
        let pixels = self.pixmap.data_mut().as_chunks_mut::<4>().0;
        for letter in letters {
            let mut glyph = font.scaled_glyph(letter);
            glyph.position = (pen, (0.3 * size).round()).into();
            pen += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|along, down, coverage| {
                let (along, down) = (corner.x as i32 + along as i32, corner.y as i32 + down as i32);
                let (right, down) =
                    if align == Align::Upwards { (down, -along) } else { (along, down) };
                let (column, row) = (x as i32 + right, y as i32 + down);
                if (0..stride).contains(&column) && (0..height).contains(&row) {
                    let [behind @ .., _] = &mut pixels[(row * stride + column) as usize];
                    *behind = mix(*behind, INK, coverage.min(1.0));
                }
            });
        }
    }
}

/// The length of `text` in pixels, up to `room`.
pub(super) fn text_width(text: &str, size: f32, room: f32) -> f32 {
    fit(&font(size), text, room).1
}

fn font(size: f32) -> PxScaleFont<FontRef<'static>> {
    FontRef::try_from_slice(dejavu::sans::regular())
        .expect("the built-in font is valid")
        .into_scaled(size)
}

/// The letters of `text` that fit in `room`, and their length.
fn fit(font: &PxScaleFont<FontRef<'_>>, text: &str, room: f32) -> (Vec<char>, f32) {
    let advance = |letter: char| font.h_advance(font.glyph_id(letter));
    let (mut letters, mut length) = (Vec::new(), 0.0);
    for letter in text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }) {
        if length + advance(letter) > room {
            length += advance('…');
            while length > room
                && let Some(last) = letters.pop()
            {
                length -= advance(last);
            }
            letters.push('…');
            break;
        }
        letters.push(letter);
        length += advance(letter);
    }
    (letters, length)
}

fn through(points: &[[f32; 2]]) -> Option<Path> {
    let mut path = PathBuilder::new();
    for &[x, y] in points {
        if path.is_empty() { path.move_to(x, y) } else { path.line_to(x, y) }
    }
    path.finish()
}

fn solid([red, green, blue]: Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}
