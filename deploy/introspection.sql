-- A role that can see how a store is doing, and nothing that anyone said. Run it as the store's owner.
-- `user_id` is a digest of the user's name.
CREATE SCHEMA IF NOT EXISTS introspection;

CREATE OR REPLACE VIEW introspection.activity AS
SELECT user_id, revision AS writes, written_at FROM public.users;

CREATE OR REPLACE VIEW introspection.message_counts AS
SELECT user_id, role, count(*) AS messages FROM public.messages GROUP BY user_id, role;

CREATE OR REPLACE VIEW introspection.belief_counts AS
SELECT user_id, dimension, origin, valid_to IS NULL AS is_current, count(*) AS beliefs
FROM public.beliefs WHERE retired_at IS NULL
GROUP BY user_id, dimension, origin, valid_to IS NULL;

CREATE OR REPLACE VIEW introspection.audit_counts AS
SELECT action, date_trunc('hour', at) AS in_hour, count(*) AS writes
FROM public.audit GROUP BY action, date_trunc('hour', at);

CREATE ROLE anamnesis_observer;
GRANT USAGE ON SCHEMA introspection TO anamnesis_observer;
GRANT SELECT ON ALL TABLES IN SCHEMA introspection TO anamnesis_observer;
