-- Plain SQL that SQLite and PostgreSQL both take.

create table records (
    shelf text not null,
    id text not null,
    version bigint not null,
    body text not null,
    primary key (shelf, id)
);

create table ledger (
    seq bigint primary key,
    hash text not null,
    incident text,
    body text not null
);

create index ledger_by_incident on ledger (incident, seq);
