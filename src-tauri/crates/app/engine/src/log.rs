//! This machine's log: a line of JSON for each event, in a file for each day.

use std::{fmt, io, path::PathBuf};

use jiff::Timestamp;
use serde_json::{Map, Value};
use tracing::{
    Event, Level, Subscriber,
    field::{Field, Visit},
};
use tracing_appender::rolling::{Builder, Rotation};
use tracing_subscriber::{
    Layer,
    filter::Targets,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer, layer},
    layer::SubscriberExt,
    registry::LookupSpan,
    util::SubscriberInitExt,
};

use crate::host::Host;

/// The target of the events that `countersign watch` prints.
pub const WATCH_LOG: &str = "countersign::watch";
const DAYS_KEPT: usize = 14;

impl Host {
    pub fn log_folder(&self) -> PathBuf {
        self.data_dir.join("logs")
    }

    /// Only our own events are logged, since a library's may quote a query or a URL. A log that
    /// cannot be written stops nothing.
    pub fn start_log(&self, prints_the_watch: bool) {
        let only = |target| Targets::new().with_target(target, Level::INFO);
        let files = Builder::new().rotation(Rotation::DAILY).max_log_files(DAYS_KEPT);
        let files = files.filename_prefix("countersign").filename_suffix("log");
        let files = std::fs::create_dir_all(self.log_folder())
            .ok()
            .and_then(|()| files.build(self.log_folder()).ok());
        let to_file = files.map(|files| {
            layer()
                .log_internal_errors(false)
                .event_format(JsonLine)
                .with_writer(files)
                .with_filter(only("countersign"))
        });
        let to_stderr = layer()
            .log_internal_errors(false)
            .event_format(JsonLine)
            .with_writer(io::stderr)
            .with_filter(only(WATCH_LOG));
        tracing_subscriber::registry()
            .with(to_file)
            .with(prints_the_watch.then_some(to_stderr))
            .try_init()
            .ok();
    }
}

/// The watch's documented lines hold objects, which tracing's own JSON would print as strings. So
/// an event gives them as the JSON in its field `details`.
struct JsonLine;

impl<S, N> FormatEvent<S, N> for JsonLine
where
    S: Subscriber + for<'s> LookupSpan<'s>,
    N: for<'n> FormatFields<'n> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = Fields(Map::new());
        line.0.insert("time".into(), Timestamp::now().to_string().into());
        line.0.insert("level".into(), event.metadata().level().as_str().to_lowercase().into());
        event.record(&mut line);
        writeln!(writer, "{}", Value::Object(line.0))
    }
}

struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_str(&mut self, field: &Field, text: &str) {
        self.0.insert(field.name().into(), text.into());
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let text = format!("{value:?}");
        match serde_json::from_str(&text) {
            Ok(Value::Object(details)) => self.0.extend(details),
            value => drop(self.0.insert(field.name().into(), value.unwrap_or(text.into()))),
        }
    }
}
