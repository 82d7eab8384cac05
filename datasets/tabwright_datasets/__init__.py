"""Files to tables to profiles. Knows no model and no sandbox."""
