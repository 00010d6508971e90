//! A value that is spelt in a new way: in another case, or with spaces around it.

use countersign_base::{Result, words};
use countersign_graph::Asset;
use countersign_warehouses::TypeClass;

use super::Diagnoser;
use crate::{Investigation, diagnose::probes::Join, explain::Time};

/// A column whose values used to be all in one case, and without spaces around them.
pub(crate) struct Respelled<'a> {
    pub table: &'a Asset,
    pub column: String,
    /// `upper` or `lower`, or neither where only the spaces are new.
    pub investigation: Option<&'static str>,
}

impl Respelled<'_> {
    pub fn tidied(&self, sql: &str) -> String {
        self.investigation
            .map_or(format!("trim({sql})"), |function| format!("{function}(trim({sql}))"))
    }

    pub(super) fn fixed(&self, investigation: &Investigation) -> String {
        let list = investigation.list_with(self.table, |it| {
            (it.name == self.column)
                .then(|| self.tidied(&investigation.dialect().quote_ident(&it.name)))
        });
        format!("select {list} from {}", investigation.table(self.table))
    }
}

impl<'a> Diagnoser<'_, 'a> {
    /// The source column of one of a join's keys, if it is spelt in a new way.
    pub(super) async fn respelled_key(
        &mut self,
        model: &Asset,
        join: &Join,
    ) -> Result<Option<Respelled<'a>>> {
        let investigation = self.investigation;
        for input in
            model.indirect_inputs.iter().filter(|it| join.keys.contains(&it.column.to_lowercase()))
        {
            let Some(parent) = investigation.graph.get(&input.asset) else { continue };
            let (table, column) = investigation.root_of(parent, vec![input.column.clone()]);
            if let Some(found) = self.respelling(table, &column[0]).await? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    pub(super) async fn respelling(
        &mut self,
        table: &'a Asset,
        column: &str,
    ) -> Result<Option<Respelled<'a>>> {
        let (investigation, dialect) = (self.investigation, self.investigation.dialect());
        let text = investigation
            .column(table, column)
            .filter(|it| it.class == TypeClass::Text && !it.data_type.starts_with("uuid"));
        let Some((column, time)) = text
            .zip(investigation.event_column(table).and_then(|it| investigation.column(table, &it)))
        else {
            return Ok(None);
        };
        let time = Time::of(dialect, time);
        let forms = [None, Some("lower"), Some("upper")].map(|form| Respelled {
            table,
            column: column.name.clone(),
            investigation: form,
        });
        let name = column.as_text(dialect);
        let counts = forms.iter().flat_map(|form| {
            // A change of case is asked for only where trimming is not enough.
            let flagged = form.investigation.map_or(name.clone(), |_| format!("trim({name})"));
            [(self.stretch.during(&time, 0), flagged), (self.stretch.earlier(&time), name.clone())]
                .map(|(during, value)| {
                    dialect.count_if(&format!("{during} and {value} <> {}", form.tidied(&name)))
                })
        });
        let sql = format!(
            "select\n    {}\nfrom {}\nwhere {}",
            Vec::from_iter(counts).join(",\n    "),
            investigation.table(table),
            self.stretch.any(&time)
        );
        let row = investigation.row(&sql).await?;
        let is_new =
            |(_, at): &(Respelled, usize)| row.count(2 * at) > 0 && row.count(2 * at + 1) == 0;
        let best = forms.into_iter().zip(0..).filter(is_new).last();
        let Some((found, at)) = best else { return Ok(None) };
        let form = found.investigation.map_or("without spaces around it".to_owned(), |it| {
            format!("in {it} case, without spaces around it")
        });
        let rows = words::count(row.count(2 * at), "flagged row");
        self.note(
            table,
            format!("{} in {} always came {form}. In {rows} it does not.", column.name, table.name),
            Some(&sql),
            true,
        );
        Ok(Some(found))
    }
}
