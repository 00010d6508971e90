//! Shows that a change leaves alone what it is not meant to touch.

use countersign_base::{Result, words};
use countersign_graph::Asset;

use super::DryRun;
use crate::{
    compare::Comparable,
    compiler::Models,
    history::{Guard, full_build},
    overlay::Overlay,
};

impl<'a> DryRun<'_, 'a> {
    /// Where only some columns are meant to change, full builds with and without the change must
    /// agree in all the others.
    pub(super) async fn check_the_rest_stays(
        &mut self,
        guard: &Guard<'_, 'a>,
        models: &[&'a Asset],
        full: &Models,
    ) -> Result<()> {
        let (investigation, Some(changed)) = (self.investigation, &self.requirements.only_changes)
        else {
            return Ok(());
        };
        let mut after = Overlay::new(investigation.dialect());
        for &model in models {
            if guard.old_build(model).is_none() {
                self.fail(format!(
                    "No query can show that the other values of {} stay as they are.",
                    model.name
                ));
                continue;
            }
            after.rebuild(model, &full_build(&full[&model.id]));
            let [old, new] = [guard.afresh(), &after].map(|overlay| overlay.rows_of(model));
            let mut columns = investigation.warehouse.describe_query(&old).await?;
            columns.retain(|column| {
                !changed
                    .iter()
                    .any(|it| it.asset == model.id && it.column.eq_ignore_ascii_case(&column.name))
            });
            let shared = Comparable::of(investigation, model, &columns, &columns);
            let moved = investigation.count(&shared.count_differing(&old, &new)).await?;
            if moved > 0 {
                self.fail(format!(
                    "It would also change {} of {} in other columns, since a model filters, joins or groups by these values.",
                    words::count(moved, "row"),
                    model.name
                ));
                return Ok(());
            }
        }
        Ok(())
    }
}
