use countersign_api::MetricSuggestion;
use countersign_base::words;
use countersign_detect::Metric;

use super::{Show, section};

impl Show for Vec<MetricSuggestion> {
    fn show(&self) -> String {
        let one = |it: &MetricSuggestion| {
            let Metric { name, asset, value, time, filter, grain, .. } = it.metric.clone();
            let filter = filter.map(|filter| format!(" where {filter}")).unwrap_or_default();
            let (value, time) = (value.unwrap_or_default(), time.unwrap_or_default());
            let origins = words::list(it.origins.iter().map(|origin| &origin.name));
            let sql = format!("{value} of {asset}{filter}, by {} of {time}", grain.name());
            section(&name, [sql, format!("From {origins}. {}", it.why)])
        };
        match String::from_iter(self.iter().map(one)).trim_start() {
            "" => {
                "There is nothing to suggest. Name a metric with `countersign metrics add`.".into()
            }
            all => format!(
                "{all}\nWatch some with `countersign metrics suggest --add NAME`, or all with `--add-all`."
            ),
        }
    }
}

pub fn added(suggestions: &[MetricSuggestion]) -> String {
    match words::list(suggestions.iter().map(|it| &it.metric.name)).as_str() {
        "" => "There is nothing to add.".to_owned(),
        names => format!("Added {names}. The next check learns each one's baseline."),
    }
}
