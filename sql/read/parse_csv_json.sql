CREATE FUNCTION @extschema@.parse_csv_json(request jsonb) RETURNS jsonb
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp
AS $$
DECLARE
    place text;
BEGIN
    IF jsonb_typeof(request -> 'csvData') IS DISTINCT FROM 'string' THEN
        RAISE invalid_parameter_value USING MESSAGE = '"csvData" must be a string';
    END IF;

    RETURN (
        SELECT jsonb_build_object(
            'success', true,
            'rowCount', count(*),
            'rows', coalesce(jsonb_agg(jsonb_build_object('rowNum', rownum, 'fields', fields)), '[]'))
        FROM @extschema@.parse_csv_fields(
            request ->> 'csvData', request ->> 'delimiter', (request ->> 'skipHeader')::boolean));
EXCEPTION WHEN data_exception THEN
    GET STACKED DIAGNOSTICS place = PG_EXCEPTION_CONTEXT;
    RETURN jsonb_build_object(
        'success', false,
        'error', concat_ws(' at ', SQLERRM, substring(place FROM '^CSV ([^\n]*)')));
END
$$;

COMMENT ON FUNCTION @extschema@.parse_csv_json(jsonb)
IS 'parses {"csvData", "delimiter", "skipHeader"} into {"success", "rowCount", "rows"}';
