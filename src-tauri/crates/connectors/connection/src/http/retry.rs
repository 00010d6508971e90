//! Whether to send a request again, and when.

use std::time::Duration;

use jiff::{Timestamp, fmt::rfc2822};

use super::Reply;

pub(super) const MAX_ATTEMPTS: u32 = 4;
/// A service that asks for a longer wait is reported instead.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const FIRST_WAIT: Duration = Duration::from_millis(100);

/// GitHub and BigQuery say so with a 403 too.
pub(super) fn is_rate_limit(reply: &Reply) -> bool {
    let has_limit = || {
        reply.header("retry-after").is_some()
            || reply.header("x-ratelimit-remaining") == Some("0")
            || reply.said_at("/error/errors/0/reason") == "rateLimitExceeded"
    };
    reply.status == 429 || (reply.status == 403 && has_limit())
}

/// BigQuery can refuse a query over its cap with a 500, which no retry changes.
pub(super) fn is_passing_fault(reply: &Reply) -> bool {
    reply.status >= 500 && reply.said_at("/error/errors/0/reason") != "bytesBilledLimitExceeded"
}

/// How long to wait after the attempt of this number, from 1. `None` means give up.
pub(super) fn wait(attempt: u32, reply: Option<&Reply>) -> Option<Duration> {
    // With jitter, so that conductors which failed together do not return together.
    let jitter = 1.0 + f64::from(getrandom::u32().unwrap_or_default() % 100) / 200.0;
    let backoff = FIRST_WAIT.mul_f64(3_f64.powf(f64::from(attempt - 1)) * jitter);
    let wait = reply.and_then(asked_for).map_or(backoff, |asked| asked.max(backoff));
    (attempt < MAX_ATTEMPTS && wait <= LONGEST_WAIT).then_some(wait)
}

fn asked_for(reply: &Reply) -> Option<Duration> {
    let until =
        |time: Timestamp| time.duration_since(Timestamp::now()).try_into().unwrap_or_default();
    let Some(after) = reply.header("retry-after").map(str::trim) else {
        let reset = reply.header("x-ratelimit-reset").filter(|_| is_rate_limit(reply))?;
        return Timestamp::from_second(reset.parse().ok()?).ok().map(until);
    };
    let date = || rfc2822::parse(after).ok().map(|time| until(time.timestamp()));
    after.parse().ok().map(Duration::from_secs).or_else(date)
}
