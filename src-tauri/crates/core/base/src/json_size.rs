//! Measures JSON without parsing it. A parsed value takes up to a hundred times its text.

/// Most lists and objects are shorter.
const USUAL_LENGTH: u64 = 100;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct JsonSize {
    /// The items of all lists and the fields of all objects.
    pub values: u64,
    pub objects: u64,
    /// The values that come after the first hundred of their list or object.
    pub in_long_lists: u64,
}

impl JsonSize {
    /// Text that is no JSON gets a size too, and is left for the parser to refuse.
    pub fn of(text: &str) -> Self {
        let (bytes, mut at, mut size) = (text.as_bytes(), 0, Self::default());
        // Parsers refuse what is deeper.
        let (mut lengths, mut depth) = ([0_u64; 256], 0_u8);
        while let Some(byte) = bytes.get(at) {
            match byte {
                b'"' => at = closing_quote(bytes, at + 1),
                b'[' | b'{' => {
                    depth = depth.saturating_add(1);
                    lengths[usize::from(depth)] = 1;
                    size.values += 1;
                    size.objects += u64::from(*byte == b'{');
                }
                b']' | b'}' => depth = depth.saturating_sub(1),
                b',' => {
                    let length = &mut lengths[usize::from(depth)];
                    *length += 1;
                    size.values += 1;
                    size.in_long_lists += u64::from(*length > USUAL_LENGTH);
                }
                _ => {}
            }
            at += 1;
        }
        size
    }
}

/// Where the string ends whose first character is at `at`.
pub fn closing_quote(bytes: &[u8], mut at: usize) -> usize {
    loop {
        match bytes.get(at) {
            None | Some(b'"') => return at,
            Some(b'\\') => at += 2,
            Some(_) => at += 1,
        }
    }
}
