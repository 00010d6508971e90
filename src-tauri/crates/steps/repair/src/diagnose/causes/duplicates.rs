//! Follows duplicate keys upstream to where they enter.

use countersign_base::{Result, words};
use countersign_detect::{
    CheckKind,
    table::{TimeRole, compare_copies},
};
use countersign_graph::{Asset, AssetKind};
use countersign_warehouses::TypeClass;

use super::{Candidate, Candidates, Diagnoser, Fault, Found, Weight, copies::is_about_delivery};
use crate::{
    Cause, CauseKind,
    explain::Time,
    investigation::{Columns, is_query_error},
};

/// A table with several rows for some keys, and how to choose among them.
#[derive(Clone)]
pub(crate) struct Duplicated<'a> {
    pub table: &'a Asset,
    pub key: Vec<String>,
    /// The columns that put the copies in order.
    pub order: Vec<String>,
    /// The copies are versions, so the last is right. Otherwise they are alike and the first will do.
    pub are_versions: bool,
    /// Copies that are versions may be different things that happen to share the key.
    pub are_one_thing: bool,
    /// The columns in which some copies differ.
    pub differing: Vec<String>,
}

impl<'a> Diagnoser<'_, 'a> {
    pub(super) async fn duplicates(&mut self) -> Candidates<'a> {
        let investigation = self.investigation;
        let failing = investigation.failing(CheckKind::Unique).into_iter().rev();
        let mut starts: Vec<_> =
            failing.map(|(table, signal)| (table, signal.columns.clone())).collect();
        // A dimension's duplicates are explained by the join that they fan out, so facts go first.
        starts.sort_by_key(|(table, key)| {
            let learned = investigation.learned_states.get(&table.id);
            let rows = learned.map(|learned| std::cmp::Reverse(learned.latest.rows));
            (!self.feeds_the_number(table), rows, !learned.is_some_and(|it| it.is_meant(key)))
        });
        starts.extend(self.refused_by_a_merge().await?);
        let failing = starts.len();
        // Their check only warns when the next model removes them.
        let has_surplus = |table: &&Asset| {
            investigation.learned_states.get(&table.id).is_some_and(|it| it.latest.surplus > 0)
        };
        let own = self.symptom.iter().map(|symptom| symptom.number.table).filter(has_surplus);
        starts.extend(
            own.filter_map(|table| Some((table, investigation.keys(table).next()?.clone()))),
        );
        for (place, start) in starts.into_iter().enumerate() {
            let fails_a_check = place < failing && self.feeds_the_number(start.0);
            if let Some(found) = self.trace_duplicates(start).await? {
                return Ok(vec![self.weigh_duplicates(found, fails_a_check).await?]);
            }
        }
        match self.small_dimension().await? {
            Some(found) => Ok(vec![self.weigh_duplicates(found, false).await?]),
            None => Ok(Vec::new()),
        }
    }

    pub(super) async fn weigh_duplicates(
        &mut self,
        (mut cause, mut fault): (Cause, Fault<'a>),
        fails_a_check: bool,
    ) -> Result<Candidate<'a>> {
        let investigation = self.investigation;
        let (table, key, order, is_dated) = match &fault {
            Fault::Delivered(it) => (it.table, &it.key, it.order.as_slice(), true),
            Fault::FannedOut { dimension: it, .. } => {
                (it.table, &it.key, it.order.as_slice(), false)
            }
            Fault::Reread { model, key } => (*model, key, &[][..], true),
            _ => {
                return Ok(Candidate {
                    cause,
                    fault,
                    weight: Weight::default().failing(fails_a_check),
                });
            }
        };
        let (dialect, name, list) = (
            investigation.dialect(),
            investigation.table(table),
            investigation.list_with(table, |_| None),
        );
        let number = match order {
            [] => dialect.copy_number(key),
            _ => format!(
                "row_number() over (partition by {} order by {})",
                dialect.list(key),
                dialect.list(order)
            ),
        };
        // Only the flagged rows are numbered, where the number goes by the same time.
        let is_by_event = self.symptom.as_ref().is_some_and(|it| {
            investigation.metrics.iter().any(|m| m.metric.name == it.number.metric.name)
        });
        let time = investigation
            .event_column(table)
            .and_then(|it| investigation.column(table, &it))
            .filter(|_| is_dated && is_by_event);
        let flagged =
            time.map_or("true".to_owned(), |it| self.stretch.during(&Time::of(dialect, it), 0));
        let fixed = format!(
            "select {list} from {name} where not coalesce({flagged}, false)\nunion all\n\
             select {list} from (select *, {number} as countersign_copy from {name} where {flagged}) as numbered where countersign_copy = 1"
        );
        let mut weight = match self.weigh(table, fixed).await {
            // The copies may be what stops the build.
            Err(error) if fails_a_check && is_query_error(&error) => None,
            weight => weight?,
        }
        .unwrap_or_default()
        .failing(fails_a_check);
        weight.stops_the_build = fails_a_check
            && (weight.share.is_none()
                || investigation
                    .failing(CheckKind::Run)
                    .iter()
                    .any(|(model, _)| investigation.graph.feeds(&table.id, &model.id)));
        if let Fault::Delivered(copies) = &fault
            && let Some(removers) = self.removers_of(copies).await?
        {
            let rows = words::count(cause.rows.unwrap_or_default(), "row");
            cause.summary = format!(
                "{rows} arrived in {} a second time. {removers} removes the duplicates, so no number is wrong.",
                table.name
            );
            cause.kind = CauseKind::NoFaultFound;
            fault = Fault::Elsewhere(vec!["Nothing needs fixing. Close the incident.".to_owned()]);
            weight = Weight { is_harmless: true, stops_the_build: false, ..weight }
                .failing(fails_a_check && self.symptom.is_none());
        }
        Ok(Candidate { cause, fault, weight })
    }

    /// The models that read the table, if each removes the duplicates and no metric reads it itself.
    async fn removers_of(&self, copies: &Duplicated<'a>) -> Result<Option<String>> {
        let (investigation, table) = (self.investigation, copies.table);
        let readers = investigation.graph.children(&table.id);
        for reader in &readers {
            if reader.kind != AssetKind::Model || !investigation.absorbs(reader, copies).await? {
                return Ok(None);
            }
        }
        let is_read = readers.is_empty()
            || investigation.metrics.iter().any(|metric| metric.asset == table.id);
        Ok((!is_read).then(|| words::list(readers.iter().map(|reader| &reader.name))))
    }

    pub(super) async fn trace_duplicates(&mut self, start: Columns<'a>) -> Result<Found<'a>> {
        let (mut table, mut key) = start;
        let mut surplus = self.surplus(table, &key).await?;
        if surplus == 0 {
            return Ok(None);
        }
        while table.kind == AssetKind::Model {
            let Some(((parent, their_key), theirs)) = self.passed_on_by(table, &key).await? else {
                return match self.rereads(table, &key, surplus).await? {
                    None => self.fanned_out(table, &key, surplus).await,
                    found => Ok(found),
                };
            };
            // A feed of changes always had several rows a key, so it is not what went wrong.
            if !self.is_failing_key(parent)
                && self.investigation.keys(parent).all(|key| *key != their_key)
                && let Some(found) = self.rereads(table, &key, surplus).await?
            {
                return Ok(Some(found));
            }
            (table, key, surplus) = (parent, their_key, theirs);
        }
        let mut copies = self.copies(table, key).await?;
        if let Some(found) = self.joined_as_dimension(&copies).await? {
            return Ok(Some(found));
        }
        copies.key = self.finest_key(&copies);
        let rows = words::count(surplus, "row");
        let summary = format!(
            "{rows} arrived in {} a second time, and nothing removes the duplicates.",
            table.name
        );
        let cause = self.duplicate_cause(
            CauseKind::DuplicateDelivery,
            table,
            &copies.key,
            surplus,
            summary,
        );
        Ok(Some((cause.await?, Fault::Delivered(copies))))
    }

    /// A key that was only unique so far may not stay so, and real rows would then go as copies.
    fn finest_key(&self, copies: &Duplicated<'a>) -> Vec<String> {
        let (investigation, table) = (self.investigation, copies.table);
        let learned = investigation.learned_states.get(&table.id);
        let is_shared = |name: &String| !copies.differing.contains(name);
        let mut keys =
            Vec::from_iter(investigation.keys(table).filter(|key| key.iter().all(is_shared)));
        if let Some(meant) = [&copies.key]
            .into_iter()
            .chain(keys.clone())
            .find(|key| learned.is_some_and(|it| it.is_meant(key)))
        {
            return meant.clone();
        }
        // `event_id` is the id of `order_events`, and `order_id` is not.
        let noun = words::of_name(&table.name).pop().unwrap_or_default();
        let is_own_id = |key: &&Vec<String>| match words::of_name(&key.concat()).as_slice() {
            [id] => id == "id",
            [.., thing, id] => id == "id" && noun.starts_with(thing.as_str()),
            _ => false,
        };
        keys.retain(|key| key.len() == 1);
        match keys.iter().copied().find(is_own_id) {
            Some(own) => own.clone(),
            None if copies.are_versions => copies.key.clone(),
            None if !keys.is_empty() => keys.into_iter().flatten().cloned().collect(),
            None => self.content_of(table).into_iter().filter(is_shared).collect(),
        }
    }

    /// A merge fails on copies in what it reads, and so the model itself never shows them.
    async fn refused_by_a_merge(&self) -> Result<Vec<Columns<'a>>> {
        let (investigation, mut origins) = (self.investigation, Vec::new());
        for (model, _) in
            investigation.failing(CheckKind::Run).into_iter().filter(|(it, _)| it.is_incremental())
        {
            let Some(key) = investigation.keys(model).next() else { continue };
            match self.surplus_when_rebuilt(model).await {
                Ok(Some(_)) => origins.extend(investigation.key_origins(model, key)),
                Err(error) if !is_query_error(&error) => return Err(error),
                _ => {}
            }
        }
        Ok(origins)
    }

    fn is_failing_key(&self, table: &Asset) -> bool {
        self.investigation
            .failing(CheckKind::Unique)
            .iter()
            .any(|(failing, _)| failing.id == table.id)
    }

    pub(super) async fn surplus(&mut self, table: &Asset, key: &[String]) -> Result<i64> {
        let sql = self.investigation.duplicates_sql(&self.investigation.table(table), key);
        // The last check has counted them. Where they enter, they are compared afresh.
        let failing = self.investigation.failing(CheckKind::Unique).into_iter();
        let checked = failing
            .filter(|(it, signal)| it.id == table.id && signal.columns == key)
            .find_map(|it| it.1.rows);
        let surplus = match checked.filter(|_| {
            self.investigation.learned_states.get(&table.id).is_some_and(|it| it.is_whole())
        }) {
            Some(rows) => rows,
            None => self.investigation.count(&sql).await?,
        };
        let (name, key) = (&table.name, words::list(key));
        let finding = match surplus {
            0 => format!("{name} has one row for each {key}."),
            _ => format!("{name} has {} by {key}.", words::count(surplus, "duplicate row")),
        };
        self.note(table, finding, Some(&sql), surplus > 0);
        Ok(surplus)
    }

    /// The parent whose duplicates the model copies, and how many it has.
    pub(super) async fn passed_on_by(
        &mut self,
        model: &Asset,
        key: &[String],
    ) -> Result<Option<(Columns<'a>, i64)>> {
        let mut tested = Vec::new();
        for (parent, key) in self.investigation.key_origins(model, key) {
            let surplus = self.surplus(parent, &key).await?;
            tested.push(((parent, key), surplus));
        }
        let has_clean_side = tested.iter().any(|(_, surplus)| *surplus == 0);
        Ok(tested.into_iter().find(|((parent, key), surplus)| {
            let is_joined =
                key.iter().all(|c| self.investigation.join_inputs(model, parent).contains(c));
            *surplus > 0 && !(has_clean_side && is_joined)
        }))
    }

    /// An incremental model that would be clean if it were built afresh has added rows twice.
    async fn rereads(
        &mut self,
        model: &'a Asset,
        key: &[String],
        surplus: i64,
    ) -> Result<Found<'a>> {
        let investigation = self.investigation;
        if !model.is_incremental() {
            return Ok(None);
        }
        let rebuilt = investigation.full_build(&[], model).await?;
        let sql = investigation.duplicates_sql(&rebuilt, key);
        if investigation.count(&sql).await? > 0 {
            return Ok(None);
        }
        let name = &model.name;
        self.note(
            model,
            format!("Built afresh, {name} would have no duplicates."),
            Some(&sql),
            true,
        );
        let rows = words::count(surplus, "row");
        let summary =
            format!("{name} loaded {rows} again, and added them instead of replacing them.");
        let cause =
            self.duplicate_cause(CauseKind::DuplicateDelivery, model, key, surplus, summary);
        Ok(Some((cause.await?, Fault::Reread { model, key: key.to_vec() })))
    }

    pub(super) async fn copies(
        &mut self,
        table: &'a Asset,
        key: Vec<String>,
    ) -> Result<Duplicated<'a>> {
        let investigation = self.investigation;
        let shape = investigation.shape(table).cloned().unwrap_or_default();
        let copies = compare_copies(
            investigation.warehouse,
            table,
            &shape,
            &investigation.table(table),
            &key,
        )
        .await?;
        let finding = match copies.differing.as_slice() {
            [] => format!("The duplicates in {} are identical.", table.name),
            columns => {
                format!("The duplicates in {} differ only in {}.", table.name, words::list(columns))
            }
        };
        self.note(table, finding, Some(&copies.sql), true);
        let list = investigation.dialect().list(&key);
        self.show_rows(format!(
            "select {} from (select *, count(*) over (partition by {list}) as countersign_copies from {}) as counted\n\
             where countersign_copies > 1 order by {list} limit 10",
            investigation.list_with(table, |_| None),
            investigation.table(table)
        ));

        let mut times = investigation.times(table);
        times.retain(|(_, name)| copies.differing.contains(name));
        let is_of_delivery = |name: &String| {
            let is_own_key = investigation.keys(table).any(|key| key.len() == 1 && key[0] == *name);
            is_own_key || is_about_delivery(name) || times.contains(&(TimeRole::Load, name.clone()))
        };
        let are_versions = !copies.differing.iter().all(is_of_delivery);
        times.sort_by_key(|(role, _)| *role != TimeRole::Update);
        let mut order: Vec<String> = times.into_iter().map(|(_, name)| name).take(2).collect();
        if order.is_empty() {
            let is_counter = |name: &&String| {
                let is_ordinal = ["version", "revision", "seq", "offset"]
                    .iter()
                    .any(|stem| name.to_lowercase().contains(stem));
                let is_own_key =
                    investigation.keys(table).any(|key| key.len() == 1 && key[0] == **name);
                (is_ordinal || is_own_key)
                    && shape.column(name).is_some_and(|c| c.class == TypeClass::Integer)
            };
            let marks_current = |name: &&String| {
                let is_named = ["current", "latest", "active"]
                    .iter()
                    .any(|stem| name.to_lowercase().contains(stem));
                is_named && shape.column(name).is_some_and(|c| c.class == TypeClass::Boolean)
            };
            let differing = || copies.differing.iter();
            order.extend(differing().find(marks_current).or(differing().find(is_counter)).cloned());
        }
        Ok(Duplicated {
            table,
            key,
            order,
            are_versions,
            are_one_thing: copies.are_one_thing,
            differing: copies.differing,
        })
    }

    pub(super) async fn duplicate_cause(
        &self,
        kind: CauseKind,
        table: &Asset,
        key: &[String],
        surplus: i64,
        summary: String,
    ) -> Result<Cause> {
        let mut cause = self.flagged_cause(kind, table, Some(surplus), summary);
        let copies = format!(
            "select * from (select *, {} as countersign_copy from {}) as numbered \
             where countersign_copy > 1",
            self.investigation.dialect().copy_number(key),
            self.investigation.table(table)
        );
        self.count_spread(&mut cause, table, &copies).await?;
        Ok(cause)
    }
}
