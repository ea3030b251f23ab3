CREATE FUNCTION csvparse_internal.option_seconds(options jsonb, key text) RETURNS float8
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    seconds float8;
BEGIN
    BEGIN
        seconds := extract(epoch FROM (options ->> key)::interval);
    EXCEPTION WHEN data_exception THEN
        seconds := -1;
    END;
    IF seconds NOT BETWEEN 0 AND 1e9 THEN
        PERFORM csvparse_internal.reject_option(
            key, 'It takes a number of seconds, or a time such as "250ms", "5min" or "00:30:00".');
    END IF;
    RETURN seconds;
END
$$;

CREATE FUNCTION csvparse_internal.option_call_size(options jsonb) RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    bytes bigint;
BEGIN
    BEGIN
        bytes := pg_size_bytes(options ->> 'max_call_size');
    EXCEPTION WHEN data_exception THEN
        bytes := 0;
    END;
    IF bytes NOT BETWEEN 1 AND pg_size_bytes('1GB') THEN
        PERFORM csvparse_internal.reject_option(
            'max_call_size', 'It takes a number of bytes or a size such as "256MB", up to "1GB".');
    END IF;
    -- An array and the headers around it must stay below 1GB.
    RETURN least(bytes, pg_size_bytes('1023MB'));
END
$$;

CREATE FUNCTION csvparse_internal.settings_from(options jsonb)
RETURNS csvparse_internal.bulk_settings
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp
AS $$
    SELECT csvparse_internal.pick_options(options, 'bulk'),
           (options -> 'batch_size')::bigint,
           csvparse_internal.option_call_size(options),
           options ->> 'before',
           options ->> 'after',
           options ->> 'commit' = 'batch',
           (options -> 'attempts')::bigint,
           csvparse_internal.option_seconds(options, 'retry_delay'),
           csvparse_internal.option_seconds(options, 'batch_timeout')
$$;
