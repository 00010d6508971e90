-- A null status marks a record that was written before these columns were.

alter table records add column status text;
alter table records add column parent text;
alter table records add column changed_at bigint;
-- Last, so that a read of the other columns does not pass through it.
alter table records add column payload text;

create index records_by_status on records (shelf, status, changed_at);
create index records_by_parent on records (shelf, parent);
