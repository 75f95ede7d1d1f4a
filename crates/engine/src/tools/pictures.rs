//! Chooses a reply's pictures, and shrinks those that a model or its client would refuse.

use std::io::Cursor;
use std::path::{Path, PathBuf};

/// The most pictures in a reply.
const COUNT: usize = 10;
/// The pixels of a side. A model refuses a conversation that has many pictures if one is larger.
const SIDE: u32 = 2000;
/// The bytes of all of a reply's pictures, which are 5 MB once encoded. Models take no larger
/// picture, and clients close the connection on a message of twice that.
const BYTES: usize = 3_700_000;
/// Nothing could be read in a picture that was shrunk further.
const LEAST_SIDE: u32 = 200;
/// The most memory for one picture's pixels.
const DECODED_BYTES: usize = 256 << 20;

/// What a reply shows of a run's pictures.
#[derive(Default)]
pub struct Shown {
    /// In the order in which they were made.
    pub files: Vec<Vec<u8>>,
    /// What was left out or shrunk, and where its file is.
    pub notes: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
enum Unfit {
    #[error("can't be read ({0})")]
    Unreadable(#[from] std::io::Error),
    #[error("is not a whole PNG")]
    Damaged(#[from] png::DecodingError),
    #[error("can't be shrunk ({0})")]
    Unwritable(#[from] png::EncodingError),
    #[error("is neither PNG nor JPEG")]
    OtherType,
    #[error("is too large at {0}x{1}; draw it at most {SIDE} pixels a side")]
    TooLarge(u32, u32),
}

pub fn choose(paths: &[PathBuf]) -> Shown {
    let (chosen, rest) = paths.split_at(paths.len().min(COUNT));
    // The smallest first, so that the larger ones share what those leave.
    let mut checked: Vec<_> = chosen.iter().enumerate().collect();
    checked.sort_by_cached_key(|(_, path)| path.metadata().map_or(0, |file| file.len()));
    let (mut room, mut outcomes) = (BYTES, Vec::new());
    for (index, path) in checked {
        let outcome = fit(path, room / (chosen.len() - outcomes.len()));
        room -= outcome.as_ref().map_or(0, |fitted| fitted.file.len());
        outcomes.push((index, outcome));
    }
    outcomes.sort_by_key(|(index, _)| *index);

    let mut shown = Shown::default();
    let mut note = |index: usize, what: &str| {
        shown.notes.push(format!("picture {} {what}: {}", index + 1, paths[index].display()));
    };
    for (index, outcome) in outcomes {
        match outcome {
            Ok(Fitted { file, shrunk_from }) => {
                if let Some((width, height)) = shrunk_from {
                    note(index, &format!("was shrunk from {width}x{height} to fit; the original"));
                }
                shown.files.push(file);
            }
            Err(why) => note(index, &format!("is left out, as it {why}")),
        }
    }
    (COUNT..COUNT + rest.len()).for_each(|index| note(index, "is left out"));
    if let missing @ 1.. = paths.len() - shown.files.len() {
        let limit = format!("a reply takes {COUNT}, of {SIDE} pixels a side and 5 MB together");
        shown.notes.insert(0, format!("{missing} pictures are not shown: {limit}"));
    }
    shown
}

struct Fitted {
    file: Vec<u8>,
    shrunk_from: Option<(u32, u32)>,
}

/// A JPEG is passed on as it is, or not at all.
fn fit_jpeg(jpeg: Vec<u8>, room: usize) -> Result<Fitted, Unfit> {
    let number = |at: usize| Some(u16::from_be_bytes(jpeg.get(at..at + 2)?.try_into().ok()?));
    // Each segment has a marker and its length. The one that starts the frame has the size.
    let mut starts =
        std::iter::successors(Some(2), |at| Some(at + 2 + usize::from(number(at + 2)?)));
    let frame =
        starts.find(|at| number(*at).is_some_and(|marker| (0xFFC0..=0xFFC3).contains(&marker)));
    let size = frame.filter(|_| is_jpeg(&jpeg)).and_then(|at| number(at + 7).zip(number(at + 5)));
    let (width, height) = size
        .map(|(width, height)| (u32::from(width), u32::from(height)))
        .ok_or(Unfit::OtherType)?;
    if width.max(height) > SIDE || jpeg.len() > room {
        return Err(Unfit::TooLarge(width, height));
    }
    Ok(Fitted { file: jpeg, shrunk_from: None })
}

pub fn is_jpeg(picture: &[u8]) -> bool {
    picture.starts_with(&[0xFF, 0xD8])
}

/// The picture in at most `room` bytes.
fn fit(path: &Path, room: usize) -> Result<Fitted, Unfit> {
    let png = std::fs::read(path)?;
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("jpg") => return fit_jpeg(png, room),
        Some("gif" | "svg") => return Err(Unfit::OtherType),
        _ => {}
    }
    let mut decoder = png::Decoder::new(Cursor::new(&png));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (width, height) = reader.info().size();
    let longest = width.max(height);
    if longest <= SIDE && png.len() <= room {
        // A model refuses the whole reply for a file that was cut short.
        reader.finish()?;
        return Ok(Fitted { file: png, shrunk_from: None });
    }
    let size = reader.output_buffer_size().filter(|size| *size <= DECODED_BYTES);
    let mut samples = vec![0; size.ok_or(Unfit::TooLarge(width, height))?];
    let color = reader.next_frame(&mut samples)?.color_type;
    let pixels = Pixels { width, height, color, samples };

    // The bytes go roughly with the area.
    let next_side = |side: u32, bytes: usize| {
        (f64::from(side) * (room as f64 / bytes as f64).sqrt() * 0.95) as u32
    };
    let mut side = next_side(longest, png.len()).clamp(LEAST_SIDE, SIDE).min(longest);
    loop {
        let png = pixels.shrunk(side).encode()?;
        if png.len() <= room {
            return Ok(Fitted { file: png, shrunk_from: Some((width, height)) });
        }
        side = next_side(side, png.len());
        if side < LEAST_SIDE {
            return Err(Unfit::TooLarge(width, height));
        }
    }
}

/// A picture with one byte for each channel, row by row.
struct Pixels {
    width: u32,
    height: u32,
    color: png::ColorType,
    samples: Vec<u8>,
}

impl Pixels {
    /// A copy whose longer side is `side`. Each pixel is the mean of those that it covers, so that
    /// no thin line is lost.
    fn shrunk(&self, side: u32) -> Self {
        let longest = u64::from(self.width.max(self.height));
        let scaled = |length: u32| (u64::from(length) * u64::from(side) / longest).max(1) as u32;
        let (width, height, channels) =
            (scaled(self.width), scaled(self.height), self.color.samples());
        let covered = |index: u32, of: u32, old: u32| {
            let edge = |index: u32| u64::from(index) * u64::from(old);
            let of = u64::from(of);
            (edge(index) / of) as usize..edge(index + 1).div_ceil(of) as usize
        };
        let columns: Vec<_> = (0..width).map(|x| covered(x, width, self.width)).collect();
        let row_bytes = self.width as usize * channels;
        let mut samples = Vec::with_capacity(width as usize * height as usize * channels);
        for rows in (0..height).map(|y| covered(y, height, self.height)) {
            for columns in &columns {
                let mut sums = [0_u64; 4];
                for start in rows.clone().map(|row| row * row_bytes) {
                    let part = start + columns.start * channels..start + columns.end * channels;
                    for (index, sample) in self.samples[part].iter().enumerate() {
                        sums[index % channels] += u64::from(*sample);
                    }
                }
                let count = (rows.len() * columns.len()) as u64;
                samples.extend(sums[..channels].iter().map(|sum| (sum / count) as u8));
            }
        }
        Self { width, height, color: self.color, samples }
    }

    fn encode(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut png = Vec::new();
        let mut encoder = png::Encoder::new(&mut png, self.width, self.height);
        encoder.set_color(self.color);
        encoder.set_compression(png::Compression::Fast);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.samples)?;
        writer.finish()?;
        Ok(png)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn picture(width: u32, height: u32, sample: impl FnMut(u32) -> u8) -> Vec<u8> {
        let samples = (0..width * height * 3).map(sample).collect();
        Pixels { width, height, color: png::ColorType::Rgb, samples }.encode().unwrap()
    }

    fn shown(pngs: &[Vec<u8>]) -> Shown {
        let folder = tempfile::tempdir().unwrap();
        let paths: Vec<_> =
            (1..=pngs.len()).map(|n| folder.path().join(format!("{n}.png"))).collect();
        paths.iter().zip(pngs).for_each(|(path, png)| std::fs::write(path, png).unwrap());
        choose(&paths)
    }

    fn decoded(png: &[u8]) -> ((u32, u32), Vec<u8>) {
        let mut reader = png::Decoder::new(Cursor::new(png)).read_info().unwrap();
        let mut samples = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut samples).unwrap();
        (reader.info().size(), samples)
    }

    #[test]
    fn pictures_share_the_bytes_of_a_reply() {
        let mut state = 1_u64;
        let noise = picture(700, 600, |_| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            (state >> 56) as u8
        });
        let small = picture(9, 9, |_| 7);
        let Shown { files: pngs, notes } =
            shown(&[noise.clone(), noise.clone(), small.clone(), noise]);
        assert_eq!((pngs.len(), &pngs[2]), (4, &small));
        assert!((BYTES / 2..=BYTES).contains(&pngs.iter().map(Vec::len).sum()));
        assert!(notes[0].starts_with("picture 1 was shrunk from 700x600"), "{notes:?}");
    }

    #[test]
    fn a_long_side_is_shrunk_and_a_thin_line_stays() {
        let line = picture(4000, 10, |at| if at / 3 % 4000 == 1001 { 0 } else { 200 });
        let most = picture(1, 2000, |_| 0);
        let Shown { files: pngs, notes } = shown(&[line, picture(1, 2001, |_| 0), most.clone()]);
        let (size, samples) = decoded(&pngs[0]);
        assert_eq!(
            (size, &samples[1497..1504]),
            ((2000, 5), &[200, 200, 200, 100, 100, 100, 200][..])
        );
        assert_eq!((decoded(&pngs[1]).0, &pngs[2], notes.len()), ((1, 2000), &most, 2));
    }

    #[test]
    fn what_is_left_out_is_named() {
        let mut all = vec![picture(9, 9, |_| 7); 11];
        all[0] = b"<svg/>".into();
        let end = all[1].len() - 20;
        all[1].truncate(end);
        let Shown { files: pngs, notes } = shown(&all);
        assert_eq!(pngs.len(), 8);
        assert!(notes[0].starts_with("3 pictures are not shown"), "{notes:?}");
        for (note, number) in notes[1..].iter().zip([1, 2, 11]) {
            assert!(note.starts_with(&format!("picture {number} is left out")), "{note}");
            assert!(note.ends_with(&format!("{number}.png")), "{note}");
        }
    }
}
