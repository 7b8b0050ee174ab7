//! Writes TIFFs tag by tag, so that tests can make any that an instrument might.

#[derive(Clone)]
pub enum Value {
    Numbers(Vec<u32>),
    Fraction(u32, u32),
    Doubles(Vec<f64>),
    Text(Vec<u8>),
}

/// One directory and its strips or tiles. A tag that is set twice has the later value.
#[derive(Clone, Default)]
pub struct Page {
    tags: std::collections::BTreeMap<u16, Value>,
    chunks: Vec<Vec<u8>>,
}

impl Page {
    /// Of 8-bit grey in one strip, until other tags say otherwise.
    pub fn new(width: usize, height: usize, chunks: Vec<Vec<u8>>) -> Self {
        let page = Self { chunks, ..Self::default() };
        page.with(256, &[width as u32]).with(257, &[height as u32]).with(258, &[8]).with(262, &[1])
    }

    pub fn with(self, tag: u16, numbers: &[u32]) -> Self {
        self.with_value(tag, Value::Numbers(numbers.into()))
    }

    pub fn with_text(self, tag: u16, text: impl AsRef<[u8]>) -> Self {
        self.with_value(tag, Value::Text([text.as_ref(), &[0]].concat()))
    }

    pub fn with_value(mut self, tag: u16, value: Value) -> Self {
        self.tags.insert(tag, value);
        self
    }

    /// With its top left corner at that place, and north up. 4326 is in degrees, and any other system in metres.
    pub fn on_map(self, epsg: u32, [x, y]: [f64; 2], pixel: f64) -> Self {
        let (model, system) = if epsg == 4326 { (2, 2048) } else { (1, 3072) };
        self.with(34735, &[1, 1, 0, 2, 1024, 0, 1, model, system, 0, 1, epsg])
            .with_value(33550, Value::Doubles(vec![pixel, pixel, 0.0]))
            .with_value(33922, Value::Doubles(vec![0.0, 0.0, 0.0, x, y, 0.0]))
    }

    pub fn file(self) -> Vec<u8> {
        file(&[self])
    }
}

/// Little-endian.
pub fn file(pages: &[Page]) -> Vec<u8> {
    file_in_order(pages, |bytes| bytes)
}

/// The chunks are written as they are given.
pub fn big_endian_file(pages: &[Page]) -> Vec<u8> {
    file_in_order(pages, |bytes| bytes.into_iter().rev().collect())
}

fn file_in_order(pages: &[Page], ordered: fn(Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let short = |number: u16| ordered(number.to_le_bytes().into());
    let long = |number: u32| ordered(number.to_le_bytes().into());
    let mark = if short(1)[0] == 1 { b"II" } else { b"MM" };
    let mut file = [&mark[..], &short(42), &long(0)].concat();
    let mut link = 4;
    for page in pages {
        let mut offsets = Vec::new();
        for chunk in &page.chunks {
            offsets.push(if chunk.is_empty() { 0 } else { file.len() as u32 });
            file.extend(chunk);
        }
        let lens: Vec<u32> = page.chunks.iter().map(|chunk| chunk.len() as u32).collect();
        let (at, len) = if page.tags.contains_key(&322) { (324, 325) } else { (273, 279) };
        let tags = page.clone().with(at, &offsets).with(len, &lens).tags;
        let mut directory = short(tags.len() as u16);
        for (tag, value) in tags {
            let (kind, count, mut bytes) = match value {
                Value::Text(text) => (2, text.len(), text),
                Value::Numbers(all) if all.iter().all(|&number| number <= 0xFFFF) => {
                    (3, all.len(), all.iter().flat_map(|&number| short(number as u16)).collect())
                }
                Value::Numbers(all) => (4, all.len(), all.into_iter().flat_map(long).collect()),
                Value::Fraction(above, below) => (5, 1, [long(above), long(below)].concat()),
                Value::Doubles(all) => {
                    (12, all.len(), all.iter().flat_map(|real| ordered(real.to_le_bytes().into())).collect())
                }
            };
            if bytes.len() > 4 {
                file.extend(&bytes);
                bytes = long((file.len() - bytes.len()) as u32);
            }
            bytes.resize(4, 0);
            directory.extend([short(tag), short(kind), long(count as u32), bytes].concat());
        }
        let start = long(file.len() as u32);
        file[link..link + 4].copy_from_slice(&start);
        file.extend(directory);
        link = file.len();
        file.extend([0; 4]);
    }
    file
}

/// An OME description of one image. `inside` follows the attributes of its `Pixels`.
pub fn ome(attributes: &str, inside: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" UUID="urn:own"><Image><Pixels {attributes}>{inside}</Pixels></Image></OME>"#
    )
}
