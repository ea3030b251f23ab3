-- Release 0.1.0 is commit be852c0510df809d74c928f2c5f5e9e90133433d.

DROP PROCEDURE @extschema@.copy_activity(jsonb, text, jsonb);
