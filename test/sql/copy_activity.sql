\set SHOW_CONTEXT never
CREATE SCHEMA copy_activity;
SET search_path = copy_activity, public;

CREATE TYPE marketing_type AS (profile_id varchar(256), state varchar(256));
CREATE TABLE marketing (profile_id text, state text, category text);
CREATE PROCEDURE sp_overwrite_marketing(marketing marketing_type[], category varchar) LANGUAGE sql AS $$
    DELETE FROM marketing AS m WHERE m.category = sp_overwrite_marketing.category;
    INSERT INTO marketing SELECT *, category FROM unnest(marketing);
$$;
CREATE TABLE feed AS SELECT 'S' || n AS "State", 'p' || n AS "ProfileID" FROM generate_series(1, 3) AS n;

-- A version 2 activity with all that the designer adds.
CALL copy_activity($${
    "name": "Copy marketing", "type": "Copy", "dependsOn": [], "userProperties": [],
    "policy": {"timeout": "0.12:00:00", "retry": 0, "retryIntervalInSeconds": 30, "secureOutput": false},
    "inputs": [{"referenceName": "Feed", "type": "DatasetReference", "parameters": {"day": "@utcnow()"}}],
    "outputs": [{"referenceName": "Marketing", "type": "DatasetReference"}],
    "typeProperties": {
        "source": {"type": "DelimitedTextSource", "storeSettings": {"recursive": true}},
        "sink": {
            "type": "AzureSqlSink",
            "sqlWriterStoredProcedureName": "[dbo].[spOverwriteMarketing]",
            "sqlWriterTableType": "[dbo].[MarketingType]",
            "storedProcedureTableTypeParameterName": "Marketing",
            "storedProcedureParameters": {"Category": {"type": "String", "value": "O'Neil; 100%"}},
            "preCopyScript": null, "writeBatchTimeout": "1.00:30:00",
            "disableMetricsCollection": false, "sqlWriterUseTableLock": true
        },
        "enableStaging": false, "enableSkipIncompatibleRow": false,
        "translator": {
            "type": "TabularTranslator", "typeConversion": true,
            "typeConversionSettings": {"allowDataTruncation": true, "treatBooleanAsNumber": false}
        }
    }
}$$, 'feed');
TABLE marketing;

-- A version 1 sink. Zero is how its templates leave the size and the timeout unset.
CALL copy_activity($${
    "type": "SqlSink", "SqlWriterTableType": "MarketingType", "SqlWriterStoredProcedureName": "spOverwriteMarketing",
    "StoredProcedureParameters": {"category": {"Value": "v1"}},
    "sqlWriterCleanupScript": "delete from [dbo].[Marketing] where state <> 'S2'",
    "writeBatchSize": 0, "writeBatchTimeout": "00:00:00"
}$$, 'feed', '{"name": "Out", "properties": {"type": "AzureSqlTable", "typeProperties": {"tableName": "Marketing"}}}');
TABLE marketing;

-- The sink of the remaining tests, with more keys.
CREATE FUNCTION sink(more jsonb = '{}') RETURNS jsonb LANGUAGE sql
RETURN '{"sqlWriterStoredProcedureName": "spOverwriteMarketing", "storedProcedureParameters": {"category": "c"}}' || more;

-- writeBatchSize does not split the rows, so a procedure that deletes and inserts loses none. The option does.
CALL copy_activity(sink(), 'feed', options => '{"batch_size": 2, "commit": "batch"}');
TABLE marketing;
CALL copy_activity(sink('{"writeBatchSize": 2, "preCopyScript": "TRUNCATE TABLE dbo.Marketing; DELETE FROM [Marketing];"}'), 'feed');
TABLE marketing;

CREATE PROCEDURE dawdle(marketing marketing_type[]) LANGUAGE sql AS 'SELECT pg_sleep(60)';
CALL copy_activity('{"sqlWriterStoredProcedureName": "dawdle", "writeBatchTimeout": "00:00:00.05"}', 'feed');

CREATE PROCEDURE blocked(marketing marketing_type[]) LANGUAGE plpgsql AS 'BEGIN RAISE lock_not_available; END';
CALL copy_activity('{"sqlWriterStoredProcedureName": "blocked", "sinkRetryCount": 1, "sinkRetryWait": "00:00:00.01"}', 'feed');

-- Which parameter takes the rows.
CREATE PROCEDURE compare(old marketing_type[] = NULL, new marketing_type[] = NULL) LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE 'old: %, new: %', cardinality(old), cardinality(new);
END
$$;
CALL copy_activity('{"sqlWriterStoredProcedureName": "compare", "storedProcedureTableTypeParameterName": "@New"}', 'feed');
CALL copy_activity('{"sqlWriterStoredProcedureName": "compare"}', 'feed', '{"tableName": "[dbo].[Old]"}');
CALL copy_activity(sink(), 'feed', '{"schema": "dbo", "table": "some_real_table"}');
CALL copy_activity(sink('{"storedProcedureTableTypeParameterName": "Sales"}'), 'feed');
CALL copy_activity(sink('{"sqlWriterTableType": "SalesType"}'), 'feed');

-- Mappings pick, rename and repeat columns, in each of their three forms.
CREATE PROCEDURE show(marketing marketing_type[]) LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '%', marketing;
END
$$;
CREATE VIEW other AS SELECT 'p1' AS id, 'WA' AS region, 'decoy' AS state;
CREATE FUNCTION translated(translator jsonb) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('sink', '{"sqlWriterStoredProcedureName": "show"}'::jsonb, 'translator', translator);
CALL copy_activity(translated($${"mappings": [
    {"source": {"name": "Region", "type": "String", "physicalType": "String"}, "sink": {"name": "State"}},
    {"source": {"ordinal": 1}, "sink": {"name": "ProfileID", "type": "String"}}]}$$), 'other');
CALL copy_activity(translated('{"columnMappings": {"Id": "ProfileID"}}'), 'other');
CALL copy_activity(translated('{"ColumnMappings": "Id: ProfileID, Id: State"}'), 'other');
CALL copy_activity(translated('{"columnMappings": "Code: ProfileID"}'), 'other');
CALL copy_activity(translated('{"columnMappings": "Id: Customer"}'), 'other');
CALL copy_activity(translated('{"columnMappings": "Id: State, Region: State"}'), 'other');
CALL copy_activity(translated('{"columnMappings": "Id"}'), 'other');
CALL copy_activity(translated('{"mappings": [{"source": {"ordinal": 4}, "sink": {"name": "State"}}]}'), 'other');

-- What would change the result is refused.
CALL copy_activity(translated('{"mappings": [{"source": {"path": "$.id"}, "sink": {"name": "State"}}]}'), 'other');
CALL copy_activity(translated('{"typeConversionSettings": {"dateTimeFormat": "dd/MM/yyyy"}}'), 'other');
CALL copy_activity(translated('{"typeConversionSettings": {"treatBooleanAsNumber": true}}'), 'other');
CALL copy_activity(translated('{"value": "@json(item().mapping)", "type": "Expression"}'), 'other');
CALL copy_activity(sink('{"sliceIdentifierColumnName": "slice"}'), 'feed');
\echo :LAST_ERROR_SQLSTATE
CALL copy_activity(sink('{"writeBatchSise": 10}'), 'feed');
CALL copy_activity(sink('{"storedProcedureParameters": {"category": {"value": "@pipeline().RunId"}}}'), 'feed');
CALL copy_activity(sink('{"sqlWriterCleanupScript": "$$Text.Format(''delete {0}'', WindowStart)"}'), 'feed');
CALL copy_activity(sink('{"preCopyScript": "TRUNCATE TABLE @{item().name}"}'), 'feed');
CALL copy_activity(jsonb_build_object('sink', sink(), 'enableSkipIncompatibleRow', true), 'feed');

-- So is what makes no sense.
CALL copy_activity(sink('{"type": "BlobSink"}'), 'feed');
CALL copy_activity(sink('{"writeBehavior": "upsert"}'), 'feed');
CALL copy_activity(sink('{"sinkRetryCount": "many"}'), 'feed');
CALL copy_activity(sink(), 'feed', options => '{"batchsize": 2}');
CALL copy_activity(sink(), 'feed', options => '[]');
CALL copy_activity(sink('{"writeBatchTimeout": 30}'), 'feed');
CALL copy_activity('{"sqlWriterTableType": "MarketingType"}', 'feed', '{"table": "marketing"}');
CALL copy_activity('{"type": "Lookup", "typeProperties": {}}', 'feed');
CALL copy_activity('{"type": "Copy", "typeProperties": {}}', 'feed');
CALL copy_activity('{"name": "Pipeline", "properties": {"activities": []}}', 'feed');
CALL copy_activity(NULL, 'feed');
CALL copy_activity('{"type": "SqlSink"}', 'feed');
TABLE marketing;

SET client_min_messages = warning;
DROP SCHEMA copy_activity CASCADE;
