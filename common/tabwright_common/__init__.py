"""The reader, the sandbox and the agent share these definitions."""

from tabwright_common.old_pandas import refuse_old_pandas

refuse_old_pandas()
