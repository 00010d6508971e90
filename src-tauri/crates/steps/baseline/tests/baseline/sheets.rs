//! CSV as spreadsheets save it.

use countersign_base::Code;
use countersign_baseline::sheet::{self, Reading};

use super::*;

fn parse(text: &str) -> Vec<Reading> {
    sheet::parse(text, &TimeZone::UTC).unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn values(text: &str) -> Vec<Option<f64>> {
    parse(text).into_iter().map(|reading| reading.1).collect()
}

#[test]
fn every_way_of_saving_a_sheet_gives_the_same_readings() {
    let right = [(at("2026-03-04T00:00Z"), Some(1234.5)), (at("2026-03-05T00:00Z"), Some(-20.0))];
    for text in [
        "time,value\n2026-03-04,1234.5\n2026-03-05,-20\n",
        "2026-03-04,1234.5\r2026-03-05,-20",
        "Date,Sales\r\n3/4/2026,\"$1,234.50\"\r\n3/5/2026,($20.00)\r\n,\r\n",
        "sep=;\nDatum;Umsatz\n04.03.2026;1.234,50 €\n05.03.2026;-20,00 €\n",
        "Jour\tVentes\n04/03/26\t1\u{a0}234,5\n05/03/26\t−20\n",
        "Sales,Day\n1234.5,4-Mar-26\n-20,5-Mar-26\n",
        "id,date,value\n1,\"Wednesday, March 4, 2026\",1234.5\n2,\"Thursday, March 5, 2026\",-20\n",
        "# by hand\nSales report,\nExported,2026-04-01\n\nDate,Sales\n2026-03-04,1234.5\n2026-03-05,-20\n",
        "Date,Sales\n,EUR\n2026-03-04,1234.5\n2026-03-05,-20\nGrand Total,1214.5\n",
        "Date,Sales\n46085,1234.5\n46086,-20\n",
        "time,value\n2026-03-04T01:00:00+01:00,1.2345E3\n2026-03-05 12:00 AM,-20\n",
    ] {
        assert_eq!(parse(text), right, "{text}");
    }
}

#[test]
fn the_column_and_then_the_separator_settle_what_a_mark_means() {
    assert_eq!(values("2026-03-04;1.218\n2026-03-05;987"), [Some(1218.0), Some(987.0)]);
    assert_eq!(values("2026-03-04;1.218\n2026-03-05;9.5"), [Some(1.218), Some(9.5)]);
    assert_eq!(values("2026-03-04;1,218\n2026-03-05;987"), [Some(1.218), Some(987.0)]);
    assert_eq!(values("2026-03-04,1.218\n2026-03-05,987"), [Some(1.218), Some(987.0)]);
}

#[test]
fn a_blank_cell_keeps_its_row_and_is_not_zero() {
    let text = "value,date\n,2026-03-04\n#N/A,2026-03-05\n7,2026-03-06\n";
    assert_eq!(values(text), [None, None, Some(7.0)]);
}

#[test]
fn a_repeated_local_hour_is_two_readings() {
    let zone = TimeZone::get("America/New_York").unwrap();
    let readings = sheet::parse("2024-11-03 01:00,1\n2024-11-03 01:00,2\n", &zone).unwrap();
    assert_eq!([readings[0].0, readings[1].0], [at("2024-11-03T05:00Z"), at("2024-11-03T06:00Z")]);
}

#[test]
fn a_file_that_cannot_be_read_for_sure_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "no column of dates"),
        ("time,value\n", "no column of dates"),
        ("time\n2026-03-04\n", "no column of numbers"),
        ("day,a,b\n2026-03-04,1,2\n", "several columns"),
        ("time,value\n03/04/2026,1\n", "day first or month first"),
        ("time,value\n2026-03-04,1\n2026-03-05,#DIV/0!\n", "Line 3 has \"#DIV/0!\""),
        ("time,value\n2026-02-30,1\n2026-03-01,2\n", "Line 2 has \"2026-02-30\""),
        ("time,value\n2026-03-04,1\n2026-03-05,1,234\n", "Line 3 has more cells"),
        ("time,value\n2026-03-04,1\ntime,value\n2026-03-05,2\n", "Line 3 has \"time\""),
    ] {
        let error = sheet::parse(text, &TimeZone::UTC).unwrap_err();
        assert_eq!(error.code, Code::BadInput);
        assert!(error.message.contains(cause), "{text}: {}", error.message);
    }
}

#[test]
fn a_backtest_judges_in_time_order_and_answers_in_the_files() {
    let observations = days((0..40).map(|day| if day == 35 { 0.0 } else { 500.0 * noise(day) }));
    let newest_first: Vec<_> = observations.iter().rev().map(|o| (o.time, Some(o.value))).collect();
    let mut points =
        sheet::backtest(&newest_first, &TimeZone::UTC, &Calendar::default(), Sensitivity::Normal)
            .unwrap();
    points.reverse();
    assert_eq!(alarms(&points), [35]);
    assert_eq!(points, judge_days(&observations));
}

#[test]
fn a_backtest_refuses_several_series_in_one_file() {
    let twice: Vec<_> = days([1.0; 5]).iter().flat_map(|o| [(o.time, Some(o.value)); 2]).collect();
    let error = sheet::backtest(&twice, &TimeZone::UTC, &Calendar::default(), Sensitivity::Normal)
        .unwrap_err();
    assert_eq!(error.message, "The file repeats a time on 5 rows.");
}

#[test]
fn a_month_alone_is_its_first_day() {
    for month in ["2025-07", "2025/07", "07/2025", "Jul 2025", "July-2025"] {
        let readings =
            sheet::parse(&format!("month,value\n{month},2024.10\n"), &TimeZone::UTC).unwrap();
        assert_eq!(readings, [(at("2025-07-01T00:00Z"), Some(2024.1))], "{month}");
    }
}
