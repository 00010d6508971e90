//! Quoted names and texts, which DAX, TMDL and Tableau all escape the same way.

/// Splits after `close`, which stands for itself when doubled. Without one, all of `rest` is inside.
pub fn enclosed(mut rest: &str, close: char) -> (String, &str) {
    let mut text = String::new();
    loop {
        let (part, after) = rest.split_once(close).unwrap_or((rest, ""));
        text.push_str(part);
        let Some(after_doubled) = after.strip_prefix(close) else { return (text, after) };
        text.push(close);
        rest = after_doubled;
    }
}
