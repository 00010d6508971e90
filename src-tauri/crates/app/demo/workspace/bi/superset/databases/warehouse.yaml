database_name: warehouse
sqlalchemy_uri: duckdb:///warehouse.duckdb
uuid: 0d6f0c1e-0000-4000-8000-000000000001
