-- The role `analyst`, which can read the three views of docs/analysts.md and nothing else.
-- Run this as a superuser in the casino's database, once the server has made its tables:
--
--   psql -v ON_ERROR_STOP=1 -f analyst.sql DATABASE_URL
--
-- Nobody can log in as the role until you give it a password. It is safe to run this again.

BEGIN;

DO $$
BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = 'analyst') THEN
    CREATE ROLE analyst LOGIN CONNECTION LIMIT 10;
  END IF;
  EXECUTE format('GRANT CONNECT ON DATABASE %I TO analyst', current_database());
  -- By default every role may make temporary tables, and before PostgreSQL 15 ordinary ones too.
  EXECUTE format('REVOKE TEMPORARY ON DATABASE %I FROM PUBLIC', current_database());
END
$$;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;

-- A view reads its tables with its owner's rights, so the role needs none on them.
GRANT USAGE ON SCHEMA public TO analyst;
GRANT SELECT ON hands, transfers, daily_totals TO analyst;

-- Defaults, which a session may change. The casino's days are UTC days. A query or transaction that
-- is left running would hold up the next migration.
ALTER ROLE analyst SET timezone = 'UTC';
ALTER ROLE analyst SET default_transaction_read_only = on;
ALTER ROLE analyst SET statement_timeout = '60s';
ALTER ROLE analyst SET idle_in_transaction_session_timeout = '60s';

COMMIT;
