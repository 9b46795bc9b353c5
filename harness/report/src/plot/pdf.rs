//! A plot as a PDF for LaTeX. The pages that svg2pdf makes itself draw two warnings from pdfTeX each.

use super::Plot;
use pdf_writer::{Content, Finish, Name, Pdf, Rect, Ref};
use std::collections::HashMap;
use std::io;

/// An SVG has 96 pixels in an inch.
const POINTS_IN_A_PIXEL: f32 = 0.75;

impl Plot {
    /// One page of the picture's size, with its text as text.
    pub fn pdf(&self) -> io::Result<Vec<u8>> {
        let tree = self.tree()?;
        let [width, height] = [tree.size().width(), tree.size().height()].map(|pixels| POINTS_IN_A_PIXEL * pixels);
        let (chunk, picture) =
            svg2pdf::to_chunk(&tree, Default::default()).map_err(|why| io::Error::other(why.to_string()))?;
        let (mut next, mut numbers) = (Ref::new(1), HashMap::new());
        let [catalogue, pages, page, contents] = [(); 4].map(|()| next.bump());
        let chunk = chunk.renumber(|old| *numbers.entry(old).or_insert_with(|| next.bump()));

        let (mut pdf, mut content, name) = (Pdf::new(), Content::new(), Name(b"picture"));
        pdf.set_version(1, 5);
        pdf.catalog(catalogue).pages(pages);
        pdf.pages(pages).kids([page]).count(1);
        let mut own = pdf.page(page);
        own.media_box(Rect::new(0.0, 0.0, width, height)).parent(pages).contents(contents);
        own.resources().x_objects().pair(name, numbers[&picture]);
        own.finish();
        content.transform([width, 0.0, 0.0, height, 0.0, 0.0]).x_object(name);
        pdf.stream(contents, &content.finish());
        pdf.extend(&chunk);
        Ok(pdf.finish())
    }
}
